// The client side of MCP's Streamable HTTP transport, for messages that someone else wrote.
import { isRecord, type RelayConfig } from "../config.js";

export type Message = Record<string, unknown>;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function field(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

async function* linesOf(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const [first = "", ...others] = chunk.value.split("\n");
    partial += first;
    for (const next of others) {
      yield partial.replace(/\r$/, "");
      partial = next;
    }
  }
}

/** The text of each message in a response, which is one JSON value or an event stream. */
async function* textsOf(response: Response): AsyncGenerator<string> {
  if (!response.body || !/^text\/event-stream/i.test(response.headers.get("content-type") ?? "")) {
    yield await response.text();
    return;
  }
  const data: string[] = [];
  for await (const line of linesOf(response.body)) {
    if (line === "") yield data.splice(0).join("\n");
    else if (line.startsWith("data:")) data.push(line.slice("data:".length));
  }
}

function headerText(value: string): string {
  const isSafe = /^[!-~]+$/.test(value) && !value.startsWith("=?");
  return isSafe ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}

/** The stateless revisions put the version in each message, and repeat parts of it as headers. */
function statelessHeaders({ method, params }: Message): Record<string, string> {
  const version = field(params, "_meta", "io.modelcontextprotocol/protocolVersion");
  if (typeof version !== "string" || typeof method !== "string") return {};
  const name = field(params, "name") ?? field(params, "uri");
  return {
    "mcp-protocol-version": version,
    "mcp-method": method,
    ...(typeof name === "string" && { "mcp-name": headerText(name) }),
  };
}

export class McpClient {
  readonly #endpoint: string;
  readonly #headers: Record<string, string>;

  constructor({ endpoint, token }: RelayConfig) {
    this.#endpoint = endpoint;
    this.#headers = {
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
  }

  /** Sends `text`, which spells `message`, and yields what comes back. Throws unless that includes its answer. */
  async *post(text: string, message: Message, signal: AbortSignal): AsyncGenerator<Message> {
    const headers = { ...this.#headers, ...statelessHeaders(message) };
    const response = await fetch(this.#endpoint, { method: "POST", headers, body: text, redirect: "error", signal });
    this.#remember("mcp-session-id", response.headers.get("mcp-session-id"));
    let detail = "";
    for await (const received of textsOf(response)) {
      const reply = parseJson(received);
      const isAnswer = isRecord(reply) && isRequest(message) && reply.id === message.id && !("method" in reply);
      if (isAnswer && message.method === "initialize") {
        this.#remember("mcp-protocol-version", field(reply, "result", "protocolVersion"));
      }
      if (isRecord(reply) && (isAnswer || "method" in reply)) yield reply;
      else detail = received.slice(0, 200);
      if (isAnswer) return;
    }
    if (!response.ok || isRequest(message)) {
      throw new Error(`HTTP ${String(response.status)} and no answer ${detail}`.trim());
    }
  }

  async close(): Promise<void> {
    if (!("mcp-session-id" in this.#headers)) return;
    const init = { method: "DELETE", headers: this.#headers, signal: AbortSignal.timeout(5000) };
    const response = await fetch(this.#endpoint, { ...init, redirect: "error" });
    await response.body?.cancel();
  }

  #remember(header: string, value: unknown): void {
    if (typeof value === "string") this.#headers[header] = value;
  }
}

export function isRequest(message: Message): boolean {
  return "method" in message && "id" in message;
}
