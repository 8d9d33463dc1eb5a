// Runs in the container. Takes a JSON list of [client, url, options], and prints what became of each.
const { once } = require("node:events");
const http = require("node:http");
const http2 = require("node:http2");
const https = require("node:https");
const net = require("node:net");
const { text } = require("node:stream/consumers");
const tls = require("node:tls");

const libraryFor = (url) => (url.protocol === "https:" ? https : http);
const agents = new Map([http, https].map((each) => [each, new each.Agent({ keepAlive: true, maxSockets: 1 })]));

async function answerTo(request) {
  const [response] = await once(request.setTimeout(60_000).end(), "response");
  return `${response.statusCode} ${await text(response)}`;
}

async function talk(socket) {
  socket.write("GET /raw HTTP/1.0\r\n\r\n");
  return (await text(socket)).replace(/^HTTP\S+ (\d+).*\r\n/s, "$1 ");
}

const clients = {
  async fetch(url, options) {
    const response = await fetch(url, options);
    return `${response.status} ${await response.text()}`;
  },
  request: (url, options) => answerTo(libraryFor(url).request(url, options)),
  keptAlive: (url, options) => clients.request(url, { ...options, agent: agents.get(libraryFor(url)) }),
  lateHeader: (url, [name, value]) => answerTo(http.request(url).setHeader(name, value)),
  noAgent: (url) => clients.request(url, { createConnection: () => net.connect(url.port, url.hostname) }),
  queued: async (url) => [...new Set(await Promise.all([1, 2, 3].map(() => clients.keptAlive(url))))].join(),
  net: (url) => talk(net.connect({ host: url.hostname, port: url.port })),
  socket: (url) => talk(new net.Socket().connect(url.port, url.hostname)),
  noHost: (url) => talk(net.connect(Number(url.port))),
  tls: (url) => talk(tls.connect({ host: url.hostname, port: url.port, servername: "example.com" })),
  http2: (url) => once(http2.connect(url), "connect").then(() => "connected"),
  async unix() {
    await once(http.createServer((_, response) => response.end("served")).listen("own.sock"), "listening");
    return [await answerTo(http.request({ socketPath: "own.sock" })), await talk(new net.Socket().connect("own.sock"))];
  },
};

(async () => {
  const results = [];
  for (const [client, url, options] of JSON.parse(process.argv[2])) {
    results.push(await clients[client](url && new URL(url), options).catch((error) => error.code ?? String(error)));
  }
  process.stdout.write(`results ${JSON.stringify(results)}\n`, () => process.exit());
})();
