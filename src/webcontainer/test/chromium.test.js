import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { finished, FolderContainer, REFUSAL, serve, vectors } from "./support.js";

function site({ url }, response) {
  const script = /^\/[a-z]+\.js$/.test(url);
  response.setHeader("content-type", script ? "text/javascript" : "text/html");
  response.end(script ? readFileSync(new URL(`../dist${url}`, import.meta.url)) : "<!doctype html>");
}

test("in Chromium", async (t) => {
  const browser = await chromium.launch({
    executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--no-proxy-server", "--host-resolver-rules=MAP *.example.com 127.0.0.1, MAP * ~NOTFOUND"],
  });
  t.after(() => browser.close());
  const [home, one, other] = [await serve(t, { handler: site }), await serve(t), await serve(t)];
  const [allowed, refused] = [`http://API.example.com:${one.port}`, `http://no.example.com:${other.port}`];
  const page = await browser.newPage();
  await page.goto(`http://www.example.com:${home.port}/`);
  const send = (url, init) =>
    page.evaluate(async ([url, init]) => {
      const response = await fetch(url, init);
      return `${response.status} ${await response.text()}`;
    }, [url, init]);

  await t.test("every host vector gets the verdict of the C++ policy", async () => {
    const verdicts = await page.evaluate(async (vectors) => {
      const { Policy } = await import("/policy.js");
      return vectors.map(({ allow, deny, host }) =>
        new Policy({ allowedHosts: allow, deniedHosts: deny }).access({ host, port: 443 }));
    }, vectors);
    assert.deepEqual(vectors.filter(({ allowed }, at) => verdicts[at] !== (allowed ? "all" : "none")), []);
  });

  const post = { method: "POST", body: "é\0text", headers: { "accept-language": "x" } };
  await t.test("before the shim, every server answers", async () => {
    assert.equal(await send(`${allowed}/a?b`, post), "200 served");
    assert.equal(await send(`${allowed}/?to=${refused}/`), "200 served");
    assert.equal(other.requests.splice(0).length, 1);
  });

  await t.test("the driver starts from the page, twice, and guards real processes", async (t) => {
    const container = new FolderContainer(t);
    await page.exposeFunction("mount", (tree) => container.mount(tree));
    await page.exposeFunction("run", async (...args) => (await finished(await container.spawn(...args))).output);
    const output = await page.evaluate(async ([workdir, endpoint, target]) => {
      const { WebContainerDriver } = await import("/index.js");
      const streamOf = (text) => new Response(text).body.pipeThrough(new TextDecoderStream());
      const spawn = async (...args) => ({ output: streamOf(await run(...args)), kill() {} });
      const container = { workdir, mount, spawn, teardown() {} };
      globalThis.logged = [];
      const config = { sessionId: "a", mcp: { endpoint, token: "b" }, log: (event) => logged.push(event) };
      const start = (allowedHosts, workload) =>
        new WebContainerDriver({ ...config, allowedHosts }, async () => container).start(workload);
      await start(["no.example.com"]);
      const args = ["-e", `http.get("${target}", (response) => response.pipe(process.stdout))`];
      const { process } = await start(["api.example.com"], { command: "node", args });
      return (await process.output.getReader().read()).value;
    }, [container.workdir, `${home.url}/mcp`, other.url]);
    assert.match(output, new RegExp(REFUSAL));
  });

  await t.test("an allowed request arrives as it did without the shim", async () => {
    assert.equal(await send(`${allowed}/a?b`, post), "200 served");
    assert.deepEqual(one.requests.at(-1), one.requests[0]);
  });

  await t.test("a refused request gets 403 and is logged", async () => {
    assert.equal(await send(`${refused}/a?key=secret`), `403 ${REFUSAL}`);
    const event = { event: "webcontainer_egress_blocked", host: "no.example.com", url: `${refused}/a` };
    assert.deepEqual(await page.evaluate("logged"), [event]);
  });

  await t.test("a redirect, whose target the browser hides, is refused", async () => {
    for (const init of [{}, { mode: "no-cors" }]) {
      assert.equal(await send(`${allowed}/?to=${refused}/`, init), `403 ${REFUSAL}`);
    }
    assert.deepEqual(other.requests, []);
  });
});
