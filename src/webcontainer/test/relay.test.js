import "./web-crypto.js";

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";

import { WebContainerDriver } from "../dist/index.js";
import { finished, FolderContainer, serve } from "./support.js";

const TOKEN = "a-token";
const info = { name: "test", version: "1" };
const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const initialize = request(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: info });

/** The official server, with a tool that reports progress and echoes, and one that waits to be cancelled. */
async function mcpServer(t, options) {
  const calls = new EventEmitter();
  const server = new Server(info, { capabilities: { tools: {} } });
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    if (params.name === "wait") {
      calls.emit("waiting");
      await once(signal, "abort");
      calls.emit("cancelled");
    }
    const progressToken = params._meta?.progressToken;
    const progress = { method: "notifications/progress", params: { progressToken, progress: 1 } };
    if (progressToken) await sendNotification(progress);
    return { content: [{ type: "text", text: params.arguments?.text ?? "" }] };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "mcp-session", ...options });
  await server.connect(transport);
  t.after(() => server.close());
  const handler = (incoming, response, body) =>
    incoming.headers.authorization === `Bearer ${TOKEN}`
      ? transport.handleRequest(incoming, response, body.length ? JSON.parse(body) : undefined)
      : response.writeHead(401).end();
  return Object.assign(await serve(t, { handler }), { calls });
}

async function start(t, { url }, token = TOKEN) {
  const config = { sessionId: "a-session", allowedHosts: [], deniedHosts: [], mcp: { endpoint: `${url}/mcp`, token } };
  return (await new WebContainerDriver(config, async () => new FolderContainer(t)).start()).container;
}

async function connect(t, server) {
  const { workdir } = await start(t, server);
  const client = new Client(info);
  const env = { NODE_V8_COVERAGE: process.env.NODE_V8_COVERAGE };
  const args = [join(workdir, "mcp-server/relay.js")];
  await client.connect(new StdioClientTransport({ command: "node", args, env }));
  return client;
}

/** Gives the relay all its input at once, as a shell pipe does. */
async function pipe(container, text) {
  const relay = await container.spawn("node", ["mcp-server/relay.js"]);
  const input = relay.input.getWriter();
  await input.write(text);
  await input.close();
  const { output, status } = await finished(relay);
  assert.equal(status, 0);
  return { output, replies: output.split("\n").filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)) };
}

for (const enableJsonResponse of [false, true]) {
  test(`the official client calls a tool through the relay (${enableJsonResponse ? "JSON" : "events"})`, async (t) => {
    const server = await mcpServer(t, { enableJsonResponse });
    const client = await connect(t, server);
    const text = "é\n😀\u2028 data: ".repeat(50_000);
    const result = await client.callTool({ name: "echo", arguments: { text } });
    await client.close();
    assert.ok(result.content[0].text === text);
    const { method, headers } = server.requests.at(-1);
    assert.deepEqual(
      [method, headers["mcp-session-id"], headers["mcp-protocol-version"]],
      ["DELETE", "mcp-session", LATEST_PROTOCOL_VERSION],
    );
  });
}

test("calls run side by side, and one can be cancelled", async (t) => {
  const server = await mcpServer(t);
  const client = await connect(t, server);
  const controller = new AbortController();
  const waiting = client.callTool({ name: "wait" }, undefined, { signal: controller.signal });
  await once(server.calls, "waiting");
  assert.equal((await client.callTool({ name: "echo", arguments: { text: "a" } })).content[0].text, "a");
  controller.abort();
  await Promise.all([once(server.calls, "cancelled"), assert.rejects(waiting)]);
  await client.close();
  assert.equal(server.requests.at(-1).method, "DELETE");
});

test("piped input is answered in the guarded container, despite a BOM, CRLF and bad lines", async (t) => {
  const call = request(2, "tools/call", { name: "echo", _meta: { progressToken: "p" } });
  const { replies } = await pipe(await start(t, await mcpServer(t)), `\ufeff${initialize}\r\n\r\n{\r\n7\r\n${call}`);
  const kinds = replies.map(({ error, method, id }) => error?.code ?? method ?? id);
  assert.deepEqual(kinds, [1, -32700, -32600, "notifications/progress", 2]);
});

test("a wrong token or a stopped server gives an error that says what to check", async (t) => {
  const server = await mcpServer(t);
  const container = await start(t, server, "wrong-secret");
  const notification = request(undefined, "notifications/initialized");
  const { replies, output } = await pipe(container, `${initialize}\n${notification}`);
  assert.deepEqual(replies.map(({ id }) => id), [1]);
  assert.match(replies[0].error.message, /HTTP 401.*token/);
  assert.match(output, /^devs-sandbox: .*HTTP 401/m);
  assert.doesNotMatch(output, /wrong-secret/);
  server.close();
  assert.match((await pipe(container, initialize)).replies[0].error.message, /session is running/);
});

test("a stateless request gets its headers, and the server's own error comes through", async (t) => {
  const refusal = { jsonrpc: "2.0", id: 5, error: { code: -32003, message: "not in this phase" } };
  const server = await serve(t, { handler: (_, response) => response.writeHead(403).end(JSON.stringify(refusal)) });
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  const container = await start(t, server);
  for (const [name, header] of [["echo", "echo"], ["é", "=?base64?w6k=?="]]) {
    assert.deepEqual((await pipe(container, request(5, "tools/call", { name, _meta }))).replies, [refusal]);
    const { headers } = server.requests.at(-1);
    const sent = [headers["mcp-protocol-version"], headers["mcp-method"], headers["mcp-name"]];
    assert.deepEqual(sent, ["2026-07-28", "tools/call", header]);
  }
});

test("the token does not follow a redirect", async (t) => {
  const other = await serve(t);
  const server = await serve(t, { handler: (_, response) => response.writeHead(307, { location: other.url }).end() });
  assert.equal((await pipe(await start(t, server), initialize)).replies[0].error.code, -32603);
  assert.equal(other.connections, 0);
});
