#!/usr/bin/env node
// Passes requests on to an endpoint with MCP_TOKEN added, which the conformance suite cannot do itself.
// Usage: add_token.cjs PORT ENDPOINT
const http = require("node:http");
const [port, endpoint] = process.argv.slice(2);

const server = http.createServer((request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${process.env.MCP_TOKEN}` };
  const onward = http.request(endpoint, { method: request.method, headers }, (reply) => {
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  request.pipe(onward.on("error", () => response.destroy()));
});
server.listen(Number(port), "127.0.0.1");
