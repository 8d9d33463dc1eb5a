import { type Host, isIpv4, parseTypedHost, samePrefix } from "./host.js";

/** One line of an allow or deny list. */
export interface Rule {
  readonly host: Host;
  readonly subdomains: boolean;
  /** Of an address that count. */
  readonly bits: number;
  /** Empty for all. */
  readonly methods: readonly string[];
  /** A glob. Empty unless this is a request rule. */
  readonly path: string;
}

const METHODS = (
  "* GET HEAD POST PUT PATCH DELETE OPTIONS TRACE QUERY PROPFIND PROPPATCH MKCOL COPY MOVE LOCK UNLOCK REPORT " +
  "SEARCH PURGE"
).split(" ");
const TARGET = /^(\*\.)?(\[[^\]]*\]|[^:/]*)(:\d+|:\*)?(\/[^?#]*)?$/;
const RANGE = /^\/(\d+)(:\d+|:\*)?$/;

/** Reads a rule as `devs-sandbox policy show` spells it. A port is accepted and ignored. */
export function parseRule(text: string): Rule {
  const bad = (remedy: string): TypeError => {
    const shown = text.slice(0, 4096).replace(/[^/\s]*@/, "");
    return new TypeError(`bad rule ${JSON.stringify(shown.slice(0, 200))}: ${remedy}`);
  };
  if (text.length > 4096) throw bad("a rule has at most 4096 characters");

  const words = text.trim().split(/\s+/);
  const [, star, hostText = "", port, suffix = ""] = TARGET.exec(words.pop() ?? "") ?? [];
  const methods = words.flatMap((word) => word.toUpperCase().split(",")).filter((word) => word !== "");
  if (!methods.every((method) => METHODS.includes(method))) throw bad("only HTTP methods may precede the host");
  const host = parseTypedHost(hostText);
  if (host === undefined || (star && typeof host !== "string")) {
    throw bad("expected example.com, *.example.com, 10.0.0.0/8, [2001:db8::7] or GET example.com/path/*");
  }

  const range = typeof host === "bigint" && !port ? RANGE.exec(suffix) : null;
  const most = hostText.includes(":") ? 128 : 32;
  const bits = range ? Number(range[1]) + 128 - most : 128;
  if (bits > 128) throw bad(`a range has at most ${String(most)} bits`);

  const path = range ? "" : suffix;
  const isForRequests = methods.length > 0 || path.length > 1;
  return {
    host,
    subdomains: Boolean(star),
    bits,
    methods: methods.includes("*") ? [] : methods,
    path: isForRequests ? path || "/*" : "",
  };
}

export function coversHost(rule: Rule, host: Host): boolean {
  if (typeof rule.host === "string") {
    return rule.subdomains ? typeof host === "string" && host.endsWith(`.${rule.host}`) : host === rule.host;
  }
  // An IPv6 range, even ::/0, holds no IPv4 address.
  const isIpv4Rule = isIpv4(rule.host) && rule.bits >= 96;
  return typeof host === "bigint" && isIpv4(host) === isIpv4Rule && samePrefix(host, rule.host, rule.bits);
}
