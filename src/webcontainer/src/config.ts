import { parseUrl } from "./host.js";

export interface PolicyConfig {
  readonly allowedHosts: readonly string[];
  readonly deniedHosts?: readonly string[];
  /** The tool bridge's host and port are open without a rule. */
  readonly mcp?: { readonly endpoint: string };
}

/** What `devs-sandbox` prints for a WebContainer. */
export interface SessionConfig extends PolicyConfig {
  readonly sessionId: string;
  readonly mcp: { readonly endpoint: string; readonly token: string };
}

/** The contents of mcp-server/config.json. */
export type RelayConfig = SessionConfig["mcp"] & Pick<SessionConfig, "sessionId">;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function demand(holds: boolean, remedy: string): asserts holds {
  if (!holds) throw new TypeError(`bad configuration: ${remedy}`);
}

const KEYS = ["sessionId", "allowedHosts", "deniedHosts", "mcp", "log"];

const isStrings = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === "string");

function isEndpoint(value: unknown): boolean {
  const url = typeof value === "string" ? parseUrl(value) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username + url.password === "";
}

/** A configuration arrives as JSON, which the compiler has not seen; a misspelt `deniedHosts` must not pass. */
export function checkPolicyConfig(config: unknown): asserts config is PolicyConfig {
  demand(isRecord(config), "expected an object with allowedHosts");
  for (const key of Object.keys(config)) {
    demand(KEYS.includes(key), `unknown key ${JSON.stringify(key)}; the keys are ${KEYS.join(", ")}`);
  }
  const { allowedHosts, deniedHosts = [], mcp, log } = config;
  demand(isStrings(allowedHosts), "allowedHosts must be an array of strings");
  demand(isStrings(deniedHosts), "deniedHosts must be an array of strings");
  demand(log === undefined || typeof log === "function", "log must be a function");
  demand(
    mcp === undefined || (isRecord(mcp) && isEndpoint(mcp.endpoint)),
    "mcp.endpoint must be an http or https URL without credentials",
  );
}

export function checkSessionConfig(config: unknown): asserts config is SessionConfig {
  checkPolicyConfig(config);
  const { sessionId, mcp }: { sessionId?: unknown; mcp?: unknown } = config;
  demand(typeof sessionId === "string" && sessionId !== "", "sessionId must be a string that is not empty");
  demand(
    isRecord(mcp) && typeof mcp.token === "string" && /^[!-~]+$/.test(mcp.token),
    "mcp.token must be printable ASCII without spaces",
  );
}
