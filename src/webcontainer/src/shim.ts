import type { PolicyConfig } from "./config.js";
import { type Container, extendEnvironment, mountScripts } from "./container.js";
import { type Fetch, guardFetch, originalFetch, replaceFetch } from "./fetch.js";
import { Policy } from "./policy.js";
import { type Log, logToConsole } from "./refusal.js";
import { guardScripts } from "./scripts.js";

export const GUARD_FOLDER = ".devs-sandbox";

export interface ShimConfig extends PolicyConfig {
  /** Receives the page's refusals in place of the console. A process writes its own to standard error. */
  readonly log?: Log;
}

export class WebContainerNetworkShim {
  /** `fetch` under the policy: a refused request gets status 403 and is not sent. */
  readonly interceptFetch: Fetch;

  constructor(config: ShimConfig) {
    this.interceptFetch = guardFetch(new Policy(config), originalFetch(), config.log ?? logToConsole);
  }

  /** Guards the page's `fetch` and every Node process spawned from now on. A second call replaces the policy. */
  static async install(container: Container, config: ShimConfig): Promise<WebContainerNetworkShim> {
    const shim = new WebContainerNetworkShim(config);
    replaceFetch(shim.interceptFetch);

    // Before the mount: if that fails, Node cannot find the preload and does not start.
    const preload = `--require ${JSON.stringify(`${container.workdir}/${GUARD_FOLDER}/preload.js`)}`;
    extendEnvironment(container, ({ NODE_OPTIONS = "" }) => ({ NODE_OPTIONS: `${preload} ${String(NODE_OPTIONS)}` }));

    const { allowedHosts, deniedHosts, mcp } = config;
    const policy = { allowedHosts, deniedHosts, mcp: mcp && { endpoint: mcp.endpoint } };
    await mountScripts(container, GUARD_FOLDER, guardScripts, policy);
    return shim;
  }
}
