// Every decision. Nothing here does I/O.
import { checkPolicyConfig, type PolicyConfig } from "./config.js";
import { parseHost, unwrapped } from "./host.js";
import { isAmbiguous, matchesExactly, matchesLoosely } from "./path.js";
import { coversHost, parseRule, type Rule } from "./rule.js";

export interface Target {
  readonly host: string;
  /** Only tells the tool bridge from its neighbours. */
  readonly port: number;
}

export interface RequestHead {
  readonly method: string;
  /** As sent, without the query. */
  readonly path: string;
  /** An upgrade, or a GET or HEAD with a body: no list of methods covers it. */
  readonly twoWay: boolean;
  readonly header: (name: string) => string | undefined;
}

/** `requests`: the host is allowed, but each request must be judged. */
export type Access = "none" | "requests" | "all";

export function targetOf(url: URL): Target {
  return { host: url.hostname, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}

export function sameTarget(one: Target, other: Target): boolean {
  const host = parseHost(one.host);
  return host !== undefined && host === parseHost(other.host) && one.port === other.port;
}

// Many frameworks let these headers turn an allowed method into another.
const OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];

const isPlain = (rule: Rule): boolean => rule.path === "";

function permits(rule: Rule, { method, path, twoWay }: RequestHead): boolean {
  const listed = rule.methods.length === 0 || (!twoWay && rule.methods.includes(method));
  return isPlain(rule) || (listed && matchesExactly(rule.path, path));
}

function forbids(rule: Rule, { method, path }: RequestHead): boolean {
  return (rule.methods.length === 0 || rule.methods.includes(method.toUpperCase())) && matchesLoosely(rule.path, path);
}

export class Policy {
  readonly #allow: readonly Rule[];
  readonly #deny: readonly Rule[];
  readonly #bridge: Target | undefined;

  constructor(config: PolicyConfig) {
    checkPolicyConfig(config);
    this.#allow = config.allowedHosts.map(parseRule);
    this.#deny = (config.deniedHosts ?? []).map(parseRule);
    this.#bridge = config.mcp && targetOf(new URL(config.mcp.endpoint));
  }

  access(target: Target): Access {
    if (this.#bridge && sameTarget(target, this.#bridge)) return "all";
    const { allow, deny } = this.#rulesFor(target);
    if (allow.length === 0 || deny.some(isPlain)) return "none";
    return allow.some(isPlain) && deny.length === 0 ? "all" : "requests";
  }

  allows(target: Target, request: RequestHead): boolean {
    const access = this.access(target);
    if (access !== "requests") return access === "all";
    const { allow, deny } = this.#rulesFor(target);
    const passes = (head: RequestHead): boolean =>
      !deny.some((rule) => forbids(rule, head)) && allow.some((rule) => permits(rule, head));
    const methods = [request.method, ...OVERRIDES.flatMap((name) => request.header(name) ?? [])];
    return !isAmbiguous(request.path) && methods.every((method) => passes({ ...request, method }));
  }

  #rulesFor(target: Target): { allow: Rule[]; deny: Rule[] } {
    const host = parseHost(target.host);
    if (host === undefined) return { allow: [], deny: [] };
    const inner = unwrapped(host);
    return {
      allow: this.#allow.filter((rule) => coversHost(rule, host)),
      deny: this.#deny.filter((rule) => coversHost(rule, host) || coversHost(rule, inner)),
    };
  }
}
