import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { finished, FolderContainer, scratchFolder } from "./support.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const PAGE = `
  import { WebContainer } from "@webcontainer/api";
  import { type SessionConfig, WebContainerDriver, WebContainerNetworkShim } from "devs-sandbox-webcontainer";
  declare const config: SessionConfig;
  const session = await new WebContainerDriver(config, () => WebContainer.boot()).start({ command: "npm" });
  const container: WebContainer = session.container;
  const shim = await WebContainerNetworkShim.install(container, { allowedHosts: ["example.com"] });
  export const response: Response = await shim.interceptFetch(new Request("https://example.com"));`;

test("the packed package installs, type-checks against the real API, and runs", async (t) => {
  const folder = scratchFolder(t);
  const run = (command, ...args) => execFileSync(command, args, { cwd: folder, stdio: "pipe", encoding: "utf8" });
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  run("npm", "pack", root);
  run("npm", "pack", "--ignore-scripts", join(root, "node_modules/@webcontainer/api"));
  const archives = readdirSync(folder).filter((name) => name.endsWith(".tgz"));
  run("npm", "install", "--offline", "--no-audit", ...archives.map((name) => `./${name}`));

  writeFileSync(join(folder, "page.ts"), PAGE);
  const options = "--strict --noEmit --target es2022 --module es2022 --moduleResolution bundler";
  run(join(root, "node_modules/.bin/tsc"), ...options.split(" "), "page.ts");

  writeFileSync(join(folder, "entry.js"), 'export * from "devs-sandbox-webcontainer";');
  const { WebContainerDriver } = await import(pathToFileURL(join(folder, "entry.js")));
  const config = { sessionId: "a", allowedHosts: [], mcp: { endpoint: "http://127.0.0.1:4000/mcp", token: "b" } };
  const driver = new WebContainerDriver(config, async () => new FolderContainer(t));
  const { process } = await driver.start({ command: "node", args: ["mcp-server/relay.js"] });
  await process.input.close();
  assert.equal((await finished(process)).status, 0);
});
