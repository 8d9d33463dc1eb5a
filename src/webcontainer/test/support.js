import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough, Readable, Writable } from "node:stream";
import { buffer, text } from "node:stream/consumers";

export const REFUSAL = "Egress blocked by policy";
export const vectors = JSON.parse(readFileSync(new URL("../../../tests/vectors/hosts.json", import.meta.url), "utf8"));

/** The name has a space, as a project's may. */
export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "devs sandbox-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function answer(request, response) {
  const query = new URL(request.url, "http://example.com").searchParams;
  response.setHeader("access-control-allow-origin", "*");
  if (query.has("hang")) return;
  if (query.has("to")) response.writeHead(Number(query.get("status") ?? 302), { location: query.get("to") });
  if (query.has("loop")) response.writeHead(302, { location: request.url });
  response.end("served");
}

/** A server on loopback that records what reaches it. `?to=URL&status=N` redirects. */
export async function serve(t, { address = "127.0.0.1", tls, handler = answer } = {}) {
  const seen = { requests: [], connections: 0 };
  const server = tls ? createTlsServer(tls) : createServer();
  server.on("connection", () => seen.connections++);
  server.on("request", async (request, response) => {
    const body = await buffer(request);
    seen.requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    await handler(request, response, body);
  });
  await once(server.listen(0, address), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  t.after(close);
  const { port } = server.address();
  const lines = () => seen.requests.map(({ method, url }) => `${method} ${url}`);
  return Object.assign(seen, { server, port, close, lines, url: `http${tls ? "s" : ""}://${address}:${port}` });
}

/** WebContainer's `mount` and `spawn` on a real folder and real processes: a live one needs the internet. */
export class FolderContainer {
  tornDown = false;
  #children = [];

  constructor(t) {
    t.after(() => this.teardown());
    this.workdir = scratchFolder(t);
  }

  async mount(tree, { mountPoint = "" } = {}) {
    for (const [name, node] of Object.entries(tree)) {
      const path = join(mountPoint, name);
      if (node.file) {
        writeFileSync(join(this.workdir, path), node.file.contents);
      } else {
        mkdirSync(join(this.workdir, path), { recursive: true });
        await this.mount(node.directory, { mountPoint: path });
      }
    }
  }

  async spawn(command, args, { env } = {}) {
    const base = { PATH: process.env.PATH, HOME: this.workdir, NODE_V8_COVERAGE: process.env.NODE_V8_COVERAGE };
    const child = spawn(command, args, { cwd: this.workdir, env: { ...base, ...env } });
    this.#children.push(child);
    await once(child, "spawn");
    const merged = new PassThrough({ encoding: "utf8" });
    for (const stream of [child.stdout, child.stderr]) stream.pipe(merged, { end: false });
    child.on("close", () => merged.end());
    const exit = once(child, "close").then(([status]) => status);
    const output = Readable.toWeb(merged, { strategy: { highWaterMark: Infinity } });
    return { exit, output, input: Writable.toWeb(child.stdin), kill: () => child.kill() };
  }

  teardown() {
    this.tornDown = true;
    for (const child of this.#children) child.kill();
  }
}

export async function finished(process) {
  return { output: await text(process.output), status: await process.exit };
}

export function events(output) {
  return output.split("\n").filter((line) => line.startsWith('{"event"')).map((line) => JSON.parse(line));
}
