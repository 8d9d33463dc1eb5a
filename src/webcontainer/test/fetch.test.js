import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { WebContainerNetworkShim } from "../dist/index.js";
import { FolderContainer, REFUSAL, serve } from "./support.js";

async function setUp(t, allowedHosts = ["127.0.0.1"]) {
  const logged = [];
  const shim = new WebContainerNetworkShim({ allowedHosts, log: (event) => logged.push(event) });
  return { send: shim.interceptFetch, logged, one: await serve(t), other: await serve(t, { address: "127.0.0.2" }) };
}

test("a refused request gets 403, is logged without its query, and is never sent", async (t) => {
  const { send, logged, other } = await setUp(t);
  const response = await send(new Request(`${other.url}/a?key=secret#b`));
  assert.deepEqual([response.status, await response.text()], [403, REFUSAL]);
  assert.deepEqual(logged, [{ event: "webcontainer_egress_blocked", host: "127.0.0.2", url: `${other.url}/a` }]);
  assert.equal(other.connections, 0);
  assert.equal((await fetch(other.url)).status, 200);
});

test("refusals go to the console by default", async (t) => {
  const { url } = await serve(t);
  const warn = t.mock.method(console, "warn", () => {});
  await new WebContainerNetworkShim({ allowedHosts: [] }).interceptFetch(url);
  assert.equal(JSON.parse(warn.mock.calls[0].arguments[0]).url, `${url}/`);
});

test("an allowed request arrives as it does without the shim", async (t) => {
  const { send, logged, one } = await setUp(t);
  const init = { method: "PUT", headers: { authorization: "a", "x-b": "c" }, body: Uint8Array.of(0, 255, 10) };
  for (const each of [fetch, send]) {
    const response = await each(new Request(`${one.url}/a?b`, { ...init, referrer: `${one.url}/from` }));
    assert.deepEqual([await response.text(), response.redirected], ["served", false]);
  }
  assert.deepEqual(one.requests[1], one.requests[0]);
  assert.deepEqual(logged, []);
});

test("a streamed body arrives whole, and cannot follow a 307", async (t) => {
  const { send, one } = await setUp(t);
  const bytes = Buffer.alloc(1 << 20, "abc");
  await send(one.url, { method: "POST", body: new Blob([bytes]).stream(), duplex: "half" });
  assert.ok(one.requests[0].body.equals(bytes));
  const init = { method: "POST", body: new Blob(["a"]).stream(), duplex: "half" };
  await assert.rejects(send(`${one.url}/?status=307&to=/end`, init), /streamed body/);
});

test("a decimal or hex address is judged as the address that is dialled", async (t) => {
  const { send, one, other } = await setUp(t);
  assert.equal((await send(`http://2130706433:${one.port}`)).status, 200);
  assert.equal((await send(`http://0x7f.2:${other.port}`)).status, 403);
});

test("data URLs pass, and other schemes do not", async (t) => {
  const { send, one } = await setUp(t);
  assert.equal(await (await send("data:,text")).text(), "text");
  assert.equal((await send(`ftp://127.0.0.1:${one.port}/`)).status, 403);
  assert.equal((await send(`${one.url}/?to=data:,text`)).status, 403);
});

test("a later hop to a refused host is not sent, and is logged without credentials", async (t) => {
  const { send, logged, one, other } = await setUp(t);
  const last = `/?to=http://me:secret@127.0.0.2:${other.port}/end`;
  assert.equal((await send(`${one.url}/?to=${encodeURIComponent(last)}`)).status, 403);
  assert.deepEqual([one.requests.length, other.connections, logged[0].url], [2, 0, `${other.url}/end`]);
});

for (const status of [301, 302, 303, 307, 308]) {
  test(`a ${status} is followed as plain fetch follows it`, async (t) => {
    const { send, one, other } = await setUp(t, ["127.0.0.0/8"]);
    for (const [end, method] of [one, other].flatMap((end) => [[end, "POST"], [end, "PUT"]])) {
      const outcomes = [];
      for (const each of [fetch, send]) {
        const init = { method, body: "text", headers: { authorization: "a", "x-b": "c" } };
        const { url, redirected } = await each(`${one.url}/?status=${status}&to=${end.url}/end`, init);
        outcomes.push({ url, redirected, arrived: end.requests.at(-1) });
      }
      assert.deepEqual(outcomes[1], outcomes[0]);
    }
  });
}

test("a redirect loop ends", async (t) => {
  const { send, one } = await setUp(t);
  await assert.rejects(send(`${one.url}/?loop`), /20 redirects/);
  assert.equal(one.requests.length, 21);
});

test("a caller's own redirect mode is kept", async (t) => {
  const { send, one, other } = await setUp(t);
  assert.equal((await send(`${one.url}/?to=${other.url}`, { redirect: "manual" })).status, 302);
  await assert.rejects(send(`${one.url}/?to=${other.url}`, { redirect: "error" }), TypeError);
  assert.equal(other.connections, 0);
});

test("a request can be aborted after a redirect", async (t) => {
  const { send, one, other } = await setUp(t, ["127.0.0.0/8"]);
  const controller = new AbortController();
  const response = send(`${one.url}/?to=${other.url}/?hang`, { signal: controller.signal });
  await once(other.server, "request");
  controller.abort();
  await assert.rejects(response, { name: "AbortError" });
});

test("a request rule holds for method, path, override headers and redirects", async (t) => {
  const { send, one } = await setUp(t, ["GET,HEAD 127.0.0.1/pkg/*"]);
  const status = async (path, init) => (await send(one.url + path, init)).status;
  assert.equal(await status("/pkg/a?b"), 200);
  assert.equal(await status("/pkg/a", { method: "PUT" }), 403);
  assert.equal(await status("/pkg/a", { headers: { "X-HTTP-Method-Override": "PUT" } }), 403);
  assert.equal(await status("/pkg/../admin"), 403);
  assert.equal(await status("/pkg/a?to=/admin"), 403);
  assert.deepEqual(one.lines(), ["GET /pkg/a?b", "GET /pkg/a?to=/admin"]);
});

test("install patches fetch, and a second install replaces the first", async (t) => {
  const { one, other } = await setUp(t);
  const before = fetch;
  t.after(() => (globalThis.fetch = before));
  const container = new FolderContainer(t);
  const statuses = async () => [(await fetch(one.url)).status, (await fetch(other.url)).status];
  const shim = await WebContainerNetworkShim.install(container, { allowedHosts: ["127.0.0.1"], log() {} });
  assert.ok(shim instanceof WebContainerNetworkShim);
  assert.deepEqual(await statuses(), [200, 403]);
  await WebContainerNetworkShim.install(container, { allowedHosts: ["127.0.0.2"], log() {} });
  assert.deepEqual(await statuses(), [403, 200]);
  assert.deepEqual([one.requests.length, other.requests.length], [1, 1]);
});
