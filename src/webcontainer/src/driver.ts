import type { FileSystemTree, WebContainer, WebContainerProcess } from "@webcontainer/api";

import { checkSessionConfig, type RelayConfig, type SessionConfig } from "./config.js";
import { type Container, extendEnvironment, mountScripts } from "./container.js";
import { Policy, targetOf } from "./policy.js";
import { PROBE_PASSED, PROBE_VARIABLE } from "./refusal.js";
import { relayScripts } from "./scripts.js";
import { GUARD_FOLDER, type ShimConfig, WebContainerNetworkShim } from "./shim.js";

const PROBE_TIMEOUT_MS = 30_000;

export interface Workload {
  readonly files?: FileSystemTree;
  readonly command: string;
  readonly args?: readonly string[];
}

export interface SandboxSession<C extends Container = WebContainer> {
  readonly sessionId: string;
  readonly mcpEndpoint: string;
  /** What it spawns is guarded and has the `MCP_` variables. */
  readonly container: C;
  /** The workload, if `start` was given one. */
  readonly process: WebContainerProcess | undefined;
}

async function proveGuard(container: Container): Promise<void> {
  const script = `${container.workdir}/${GUARD_FOLDER}/probe.js`;
  const probe = await container.spawn("node", [script], { env: { [PROBE_VARIABLE]: "1" } });
  const reader = probe.output.getReader();
  const timer = setTimeout(() => void reader.cancel(), PROBE_TIMEOUT_MS);
  let output = "";
  try {
    // Stops at the verdict: the API does not promise that the output ends with the process.
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      output += chunk.value;
      if (output.includes(PROBE_PASSED)) return;
    }
  } finally {
    clearTimeout(timer);
  }
  throw new Error(
    "the network shim is not in force in this WebContainer, so nothing was run; its node must honour " +
      `--require in NODE_OPTIONS. The probe said ${JSON.stringify(output.slice(-500))}`,
  );
}

async function mountBridge(container: Container, { sessionId, mcp }: SessionConfig): Promise<void> {
  const config: RelayConfig = { sessionId, endpoint: mcp.endpoint, token: mcp.token };
  await mountScripts(container, "mcp-server", relayScripts, config);
  const { host, port } = targetOf(new URL(mcp.endpoint));
  extendEnvironment(container, () => ({ MCP_HOST: host, MCP_PORT: String(port), MCP_TOKEN: mcp.token }));
}

export class WebContainerDriver<C extends Container = WebContainer> {
  readonly #config: SessionConfig & ShimConfig;
  readonly #boot: () => Promise<C>;

  /** `boot` is `() => WebContainer.boot()`, with whatever options the page needs. */
  constructor(config: SessionConfig & ShimConfig, boot: () => Promise<C>) {
    checkSessionConfig(config);
    new Policy(config); // A bad rule is reported now, not after a boot.
    if (typeof boot !== "function") throw new TypeError("pass () => WebContainer.boot() after the configuration");
    this.#config = config;
    this.#boot = boot;
  }

  /** Runs the workload only once the shim is proven; on any failure, tears the container down and throws. */
  async start(workload?: Workload): Promise<SandboxSession<C>> {
    const container = await this.#boot();
    try {
      // First, so that the project's files cannot replace ours.
      if (workload?.files) await container.mount(workload.files);
      await WebContainerNetworkShim.install(container, this.#config);
      await proveGuard(container);
      await mountBridge(container, this.#config);
      const process = workload && (await container.spawn(workload.command, [...(workload.args ?? [])]));
      return { sessionId: this.#config.sessionId, mcpEndpoint: this.#config.mcp.endpoint, container, process };
    } catch (error) {
      container.teardown();
      throw error;
    }
  }
}
