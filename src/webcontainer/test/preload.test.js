import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { WebContainerNetworkShim } from "../dist/index.js";
import { events, finished, FolderContainer, REFUSAL, scratchFolder, serve } from "./support.js";

const CLIENTS = fileURLToPath(new URL("clients.cjs", import.meta.url));
const [SERVED, REFUSED] = ["200 served", `403 ${REFUSAL}`];

async function guarded(t, allowedHosts, deniedHosts = []) {
  const container = new FolderContainer(t);
  await WebContainerNetworkShim.install(container, { allowedHosts, deniedHosts });
  return container;
}

async function attempt(container, steps, env) {
  const { output } = await finished(await container.spawn("node", [CLIENTS, JSON.stringify(steps)], { env }));
  const results = JSON.parse(/^results (.*)/m.exec(output)?.[1] ?? assert.fail(output));
  return { results, logged: events(output), output };
}

function certificate(t) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratchFolder(t), name));
  const args = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:example.com";
  execFileSync("openssl", [...args.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { tls: { key: readFileSync(key), cert: readFileSync(cert) }, env: { NODE_EXTRA_CA_CERTS: cert } };
}

test("fetch, http, https, net and tls reach an allowed host and no other", async (t) => {
  const { tls, env } = certificate(t);
  const [plain, secure] = [await serve(t), await serve(t, { tls })];
  const steps = [
    ...["fetch", "request", "keptAlive"].flatMap((client) => [plain, secure].map(({ url }) => [client, `${url}/a?b`])),
    ...["noAgent", "net", "socket"].map((client) => [client, plain.url]),
    ["tls", secure.url],
  ];
  const refusing = await guarded(t, ["127.0.0.0/8"], ["127.0.0.1"]);
  const { results, logged } = await attempt(refusing, [...steps, ["http2", secure.url], ["noHost", plain.url]], env);
  assert.deepEqual(results, [...Array(6).fill(REFUSED), ...Array(6).fill("EACCES")]);
  assert.deepEqual([plain.connections, secure.connections, logged.length], [0, 0, 12]);
  assert.deepEqual(logged[3], { event: "webcontainer_egress_blocked", host: "127.0.0.1", url: `${secure.url}/a` });

  const allowed = await attempt(await guarded(t, ["127.0.0.1"]), steps, env);
  assert.deepEqual([allowed.results, allowed.logged], [Array(10).fill(SERVED), []]);
});

test("a request rule opens neither other requests nor raw sockets", async (t) => {
  const { tls, env } = certificate(t);
  const [plain, secure] = [await serve(t), await serve(t, { tls })];
  const cases = [
    ...[plain, secure].flatMap(({ url }) => [
      [SERVED, "fetch", `${url}/pkg/a`],
      [SERVED, "keptAlive", `${url}/pkg/a`],
      [REFUSED, "fetch", `${url}/admin`],
      [REFUSED, "keptAlive", `${url}/pkg/a`, { method: "PUT" }],
      ["403 ", "request", `${url}/admin`, { method: "HEAD" }],
      [REFUSED, "request", url, { path: "/pkg/../admin" }],
      [REFUSED, "request", `${url}/pkg/a`, { headers: { upgrade: "websocket" } }],
      [REFUSED, "request", `${url}/pkg/a`, { headers: ["Content-Length", "1"] }],
    ]),
    ["EACCES", "lateHeader", `${plain.url}/pkg/a`, ["Upgrade", "websocket"]],
    ["EACCES", "lateHeader", `${plain.url}/pkg/a`, ["X-HTTP-Method", "PUT"]],
    ["EACCES", "noAgent", `${plain.url}/admin`],
    ["EACCES", "net", plain.url],
    ["EACCES", "tls", secure.url],
  ];
  const container = await guarded(t, ["GET,HEAD 127.0.0.1/pkg/*"]);
  const { results } = await attempt(container, cases.map((each) => each.slice(1)), env);
  assert.deepEqual(results, cases.map(([expected]) => expected));
  assert.deepEqual([...plain.lines(), ...secure.lines()], Array(4).fill("GET /pkg/a"));
});

test("requests that wait in an agent's queue may still connect", async (t) => {
  const server = await serve(t, { handler: (_, response) => response.setHeader("connection", "close").end("served") });
  const { results } = await attempt(await guarded(t, ["GET 127.0.0.1/*"]), [["queued", server.url]]);
  assert.deepEqual([results, server.connections], [[SERVED], 3]);
});

test("a process exits by itself after uploads", async (t) => {
  const server = await serve(t);
  const script = `for (const body of ["a", new Blob([Buffer.alloc(1 << 20)]).stream()])
    fetch("${server.url}", { method: "POST", body, duplex: "half" }).then((response) => response.text())`;
  const container = await guarded(t, ["127.0.0.1"]);
  assert.equal((await finished(await container.spawn("node", ["-e", script]))).status, 0);
  assert.deepEqual(server.requests.map(({ body }) => body.length).sort(), [1, 1 << 20]);
});

test("unix sockets need no rule", async (t) => {
  assert.deepEqual((await attempt(await guarded(t, []), [["unix"]])).results, [[SERVED, SERVED]]);
});

test("the log holds no control characters and no credentials", async (t) => {
  const { url } = await serve(t);
  const steps = [["request", url, { path: "/\x9b" }], ["request", url, { path: "http://me:secret@127.0.0.1/" }]];
  const { logged, output } = await attempt(await guarded(t, []), steps);
  assert.deepEqual(logged.map((event) => event.url), [`${url}/\x9b`, url]);
  assert.doesNotMatch(output, /\x9b/);
});

test("npm downloads under a request rule, and cannot publish", async (t) => {
  const packument = { name: "a", "dist-tags": { latest: "1.2.3" }, versions: { "1.2.3": { version: "1.2.3" } } };
  const registry = await serve(t, { handler: (_, response) => response.end(JSON.stringify(packument)) });
  const container = await guarded(t, ["GET,HEAD 127.0.0.1/*"]);
  const settings = `registry=${registry.url}\n//127.0.0.1:${registry.port}/:_authToken=a\nupdate-notifier=false\n`;
  await container.mount({
    ".npmrc": { file: { contents: settings } },
    "package.json": { file: { contents: '{"name": "a", "version": "2.0.0"}' } },
  });
  // Coverage of npm's own code would only slow this down.
  const npm = async (...args) => finished(await container.spawn("npm", args, { env: { NODE_V8_COVERAGE: "" } }));
  assert.match((await npm("view", "a", "version")).output, /^1\.2\.3$/m);
  const { status, output } = await npm("publish");
  assert.equal(status, 1);
  assert.match(output, /E403/);
  assert.deepEqual([...new Set(registry.lines())], ["GET /a"]);
});

test("children, workers and ES modules are guarded, and the caller's NODE_OPTIONS kept", async (t) => {
  const server = await serve(t);
  const container = await guarded(t, []);
  const contents = `
    import { fork } from "node:child_process";
    import { get } from "node:http";
    import { isMainThread, Worker } from "node:worker_threads";
    get("${server.url}", (response) => console.log("status", response.resume().statusCode, process.title));
    if (isMainThread && !process.send) { fork("main.mjs"); new Worker("./main.mjs"); }`;
  await container.mount({ "main.mjs": { file: { contents } } });
  const env = { NODE_OPTIONS: "--title=kept" };
  const { output } = await finished(await container.spawn("sh", ["-c", "node main.mjs"], { env }));
  assert.deepEqual(output.match(/^status.*/gm), Array(3).fill("status 403 kept"));
  assert.equal(server.connections, 0);
});

test("spawn without arguments is guarded, under the latest policy", async (t) => {
  const server = await serve(t);
  const container = await guarded(t, ["127.0.0.1"]);
  await WebContainerNetworkShim.install(container, { allowedHosts: [] });
  const node = await container.spawn("node", { env: { TARGET: server.url } });
  const input = node.input.getWriter();
  await input.write("fetch(process.env.TARGET).then((response) => response.text()).then(console.log)");
  await input.close();
  assert.match((await finished(node)).output, new RegExp(`^${REFUSAL}$`, "m"));
});

test("without its configuration, a process does not start", async (t) => {
  const container = await guarded(t, []);
  rmSync(join(container.workdir, ".devs-sandbox/config.json"));
  const { status, output } = await finished(await container.spawn("node", ["-p", "'it' + ' ran'"]));
  assert.equal(status, 1);
  assert.doesNotMatch(output, /it ran/);
});
