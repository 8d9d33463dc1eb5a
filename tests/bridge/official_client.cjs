#!/usr/bin/env node
// Lists the tools and calls run_test_task with an official client, and prints what happened.
// Usage: official_client.cjs sdk|client [COMMAND...]; without a command it uses HTTP and the MCP_ variables.
const [library, command, ...args] = process.argv.slice(2);
const isStateless = library === "client";
const load = (modern, classic) => require(`@modelcontextprotocol/${isStateless ? modern : classic}`);
const { Client } = load("client", "sdk/client/index.js");
const { StreamableHTTPClientTransport } = load("client", "sdk/client/streamableHttp.js");
const { StdioClientTransport } = load("client/stdio", "sdk/client/stdio.js");

async function main() {
  const { MCP_HOST, MCP_PORT, MCP_TOKEN } = process.env;
  const transport = command
    ? new StdioClientTransport({ command, args })
    : new StreamableHTTPClientTransport(new URL(`http://${MCP_HOST}:${MCP_PORT}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${MCP_TOKEN}` } },
      });
  const options = isStateless ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(transport);
  const report = { tools: (await client.listTools()).tools.map((tool) => tool.name).join(" ") };
  try {
    report.result = (await client.callTool({ name: "run_test_task", arguments: {} })).structuredContent;
  } catch (error) {
    report.refusal = error.data?.status ?? error.code;
  }
  await client.close();
  console.log(JSON.stringify(report));
}

main();
