// An MCP server on standard input and output that passes every message to the session's endpoint.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { isRecord, type RelayConfig } from "../config.js";
import { field, isRequest, McpClient, type Message, parseJson } from "./mcp-client.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;

const config = JSON.parse(readFileSync(`${__dirname}/config.json`, "utf8")) as RelayConfig;
const client = new McpClient(config);
const running = new Map<unknown, AbortController>();

function write(message: Message): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

function writeError(id: unknown, code: number, message: string): void {
  write({ jsonrpc: "2.0", id, error: { code, message } });
}

function explain(error: unknown): string {
  const advice = "check that the session is running, that the token is its own, and that it accepts this page's origin";
  return `${config.endpoint}: ${String(error)}; ${advice}`;
}

function warn(error: unknown): void {
  console.error(`devs-sandbox: ${JSON.stringify(explain(error))}`);
}

async function forward(text: string, message: Message): Promise<void> {
  const controller = new AbortController();
  if (isRequest(message)) running.set(message.id, controller);
  try {
    for await (const reply of client.post(text, message, controller.signal)) write(reply);
  } catch (error) {
    if (!isRequest(message)) warn(error);
    else if (!controller.signal.aborted) writeError(message.id, INTERNAL_ERROR, explain(error));
  }
  if (isRequest(message)) running.delete(message.id);
  // A cancelled request is never answered, and the stateless revisions cancel by closing its stream.
  if (message.method === "notifications/cancelled") running.get(field(message, "params", "requestId"))?.abort();
}

async function relay(): Promise<void> {
  const calls = new Set<Promise<unknown>>();
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    const text = line.trim();
    if (text === "") continue;
    const message = parseJson(text);
    if (!isRecord(message)) {
      writeError(null, message === undefined ? PARSE_ERROR : INVALID_REQUEST, "expected one JSON object on each line");
    } else if (isRequest(message) && message.method !== "initialize") {
      const call: Promise<unknown> = forward(text, message).then(() => calls.delete(call));
      calls.add(call);
    } else {
      // What follows depends on the handshake, and must not overtake a notification.
      await forward(text, message);
    }
  }
  await Promise.all(calls);
  await client.close();
}

relay().catch(warn);
