#!/usr/bin/env node
// A call in gRPC's manner: HTTP/2 only, messages in both directions by turns, the status in a trailer.
// `http2_peer.js serve` is the server; `http2_peer.js URL` is the client.
const fs = require("node:fs");
const http2 = require("node:http2");

function answer(stream) {
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("data", (message) => stream.write(String(message).toUpperCase()));
  stream.on("end", () => stream.end());
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
}

function serve() {
  const [cert, key] = ["pem", "key"].map((ending) => fs.readFileSync(`/run/private-network/site.${ending}`));
  http2.createServer().on("stream", answer).listen(50051, "203.0.113.20");
  http2.createSecureServer({ cert, key }).on("stream", answer).listen(443, "203.0.113.20");
}

function call(url) {
  const session = http2.connect(url);
  const stream = session.request({ ":method": "POST", ":path": "/Service/Chat", te: "trailers" });
  const messages = ["one", "two"];
  const next = () => (messages.length ? stream.write(messages.shift()) : stream.end());
  stream.on("data", (message) => {
    console.log(String(message));
    next();
  });
  stream.on("trailers", (trailers) => console.log("status", trailers["grpc-status"]));
  stream.on("close", () => session.close());
  next();
}

if (process.argv[2] === "serve") serve();
else call(process.argv[2]);
