import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { WebContainerDriver } from "../dist/index.js";
import { finished, FolderContainer, serve } from "./support.js";

const mcp = { endpoint: "http://127.0.0.1:4000/mcp", token: "a-token" };
const config = { sessionId: "a-session", allowedHosts: ["127.0.0.1"], deniedHosts: [], mcp };
const marking = { command: "node", args: ["-e", "fs.writeFileSync('ran', '')"] };

test("start runs the workload guarded and with the MCP variables", async (t) => {
  const [one, other] = [await serve(t), await serve(t, { address: "127.0.0.2" })];
  const contents = `
    const { MCP_HOST, MCP_PORT, MCP_TOKEN } = process.env;
    const statuses = [(await fetch("${one.url}")).status, (await fetch("${other.url}")).status];
    console.log([MCP_HOST, MCP_PORT, MCP_TOKEN, ...statuses].join());`;
  const files = {
    "package.json": { file: { contents: '{"type": "module"}' } },
    "main.js": { file: { contents } },
    ".devs-sandbox": { directory: { "preload.js": { file: { contents: "" } } } },
  };
  const container = new FolderContainer(t);
  const driver = new WebContainerDriver(config, async () => container);
  const { process, ...session } = await driver.start({ files, command: "node", args: ["main.js"] });
  assert.deepEqual(session, { sessionId: "a-session", mcpEndpoint: mcp.endpoint, container });
  assert.match((await finished(process)).output, /^127\.0\.0\.1,4000,a-token,200,403$/m);
});

test("where the preload is not loaded, start throws and runs nothing", async (t) => {
  const container = new FolderContainer(t);
  const spawn = container.spawn.bind(container);
  container.spawn = (command, args, { env }) => spawn(command, args, { env: { ...env, NODE_OPTIONS: "" } });
  const driver = new WebContainerDriver(config, async () => container);
  await assert.rejects(driver.start(marking), /not in force.*NODE_OPTIONS.*not guarded: fetch, http, net/);
  assert.ok(container.tornDown);
  for (const name of ["ran", "mcp-server"]) assert.ok(!existsSync(join(container.workdir, name)));
});

test("a probe that exits with 0 in silence proves nothing", async (t) => {
  const container = new FolderContainer(t);
  const spawn = container.spawn.bind(container);
  container.spawn = () => spawn("true", []);
  await assert.rejects(new WebContainerDriver(config, async () => container).start(marking), /not in force/);
});

test("a bad configuration is an error before anything boots", () => {
  const boot = () => assert.fail("booted");
  assert.throws(() => new WebContainerDriver({ ...config, sessionId: "" }, boot), /sessionId/);
  assert.throws(() => new WebContainerDriver({ ...config, mcp: undefined }, boot), /mcp\./);
  assert.throws(() => new WebContainerDriver({ ...config, mcp: { ...mcp, token: "a\r\nb" } }, boot), /mcp\.token/);
  assert.throws(() => new WebContainerDriver({ ...config, allowedHosts: ["*"] }, boot), /bad rule/);
  assert.throws(() => new WebContainerDriver(config), /WebContainer\.boot/);
});
