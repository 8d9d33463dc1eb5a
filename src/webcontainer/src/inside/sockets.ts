// Under net, tls, http2 and any client with its own HTTP code lies this one method.
import { Socket } from "node:net";

import { isRecord } from "../config.js";
import { type Policy, sameTarget, type Target } from "../policy.js";
import { blockedEvent, logToConsole, REFUSAL } from "../refusal.js";

const expected = new Set<Target>();

/** Lets a request that was judged connect to a host under request rules, until the result is called. */
export function expectConnection(target: Target): () => void {
  expected.add(target);
  return () => expected.delete(target);
}

/** Logs a refusal, and gives the error for a caller that cannot be handed a response. */
export function refuse(scheme: string, { host, port }: Target, path = ""): Error {
  const authority = `${host.includes(":") ? `[${host}]` : host}:${String(port)}`;
  logToConsole(blockedEvent(host, `${scheme}//${authority}${path}`));
  return Object.assign(new Error(`${REFUSAL}: ${authority}`), { code: "EACCES" });
}

/** Nothing for a unix socket, which stays inside the container. */
function targetOfArguments([first, second]: readonly unknown[]): Target | undefined {
  // `net.connect` passes its arguments on as one array.
  if (Array.isArray(first)) return targetOfArguments(first);
  const isPath = typeof first === "string" && !(Number(first) >= 0);
  const { path, host, port } = isRecord(first) ? first : { path: isPath, host: second, port: first };
  return path ? undefined : { host: typeof host === "string" && host !== "" ? host : "localhost", port: Number(port) };
}

export function guardSockets(policy: Policy): void {
  function mayConnect(target: Target): boolean {
    const access = policy.access(target);
    return access === "all" || (access === "requests" && [...expected].some((each) => sameTarget(each, target)));
  }

  const prototype: { connect: (this: Socket, ...args: never[]) => Socket } = Socket.prototype;
  const { connect } = prototype;
  prototype.connect = function (...args) {
    const target = targetOfArguments(args);
    if (!target || mayConnect(target)) return connect.apply(this, args);
    const error = refuse("tcp:", target);
    // Fails as a connection does: later, with writes held back until then.
    setImmediate(() => this.destroy(error));
    return Object.assign(this, { connecting: true });
  };
}
