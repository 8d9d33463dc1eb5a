// Host names and addresses, read as ../../policy/host.cpp reads them.

/** A name is lower-case ASCII without a trailing dot. An address has 128 bits; IPv4 is mapped into them. */
export type Host = string | bigint;

const MAPPED = 0xffffn << 32n;
const LAST_32 = 0xffffffffn;

export const isIpv4 = (address: bigint): boolean => address >> 32n === 0xffffn;

export const samePrefix = (one: bigint, other: bigint, bits: number): boolean =>
  (one ^ other) >> BigInt(128 - bits) === 0n;

export function parseUrl(text: string, base?: string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** A name that some resolver would read as an address (`0x7f.1`) is none. */
function parseName(text: string): string | undefined {
  const name = text.replace(/\.$/, "");
  if (name.length > 253 || !name.split(".").every((label) => /^[\w-]{1,63}$/.test(label))) return undefined;
  return /(^|\.)(\d+|0x[\da-f]*)$/i.test(name) ? undefined : name.toLowerCase();
}

function parseIpv4(text: string): bigint | undefined {
  const parts = text.split(".");
  if (parts.length !== 4 || !parts.every((part) => /^(0|[1-9]\d*)$/.test(part) && Number(part) < 256)) return undefined;
  return MAPPED | parts.reduce((sum, part) => (sum << 8n) | BigInt(part), 0n);
}

function parseIpv6(text: string): bigint | undefined {
  const url = /^[\da-f:.]+$/i.test(text) ? parseUrl(`http://[${text}]`) : undefined;
  if (!url) return undefined;
  const [head = [], tail = []] = url.hostname
    .slice(1, -1)
    .split("::")
    .map((half) => half.split(":"));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill(""), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

/** For hosts that a program asks for. IPv6 may be in brackets. */
export function parseHost(text: string): Host | undefined {
  return text.includes(":") ? parseIpv6(text.replace(/^\[(.*)\]$/, "$1")) : (parseName(text) ?? parseIpv4(text));
}

/** For hosts from people, which may also be non-ASCII. */
export function parseTypedHost(text: string): Host | undefined {
  if (!/[\u0080-\uffff]/.test(text) || !/^[\w.\u0080-\uffff-]+$/.test(text)) return parseHost(text);
  return parseName(parseUrl(`http://${text}`)?.hostname ?? "");
}

/** The IPv4 address inside a 6to4, Teredo, NAT64 or compatible one; any other host as it is. */
export function unwrapped(host: Host): Host {
  if (typeof host === "string" || host <= 1n) return host;
  if (host >> 112n === 0x2002n) return MAPPED | ((host >> 80n) & LAST_32);
  if (host >> 96n === 0x20010000n) return MAPPED | (~host & LAST_32);
  const atTheEnd = [0n, 0xffff0000n, 0x64ff9bn << 64n].includes(host >> 32n) || host >> 80n === 0x64ff9b0001n;
  return atTheEnd ? MAPPED | (host & LAST_32) : host;
}
