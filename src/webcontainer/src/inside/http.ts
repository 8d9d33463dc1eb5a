// http and https requests are judged where they ask their agent for a connection, be it new or kept alive.
import { Agent, type ClientRequest, type OutgoingHttpHeaders, type RequestOptions } from "node:http";
import { Duplex } from "node:stream";

import type { Policy, RequestHead } from "../policy.js";
import { REFUSAL } from "../refusal.js";
import { expectConnection, refuse } from "./sockets.js";

// Node has these members, and every agent library relies on them, but its types leave them out.
interface NodeRequest extends Omit<ClientRequest, "onSocket"> {
  _header: string | null;
  _storeHeader: (...args: unknown[]) => void;
  onSocket: (socket: Duplex) => void;
}
interface NodeAgent extends Agent {
  addRequest: (this: Agent, request: NodeRequest, options: RequestOptions, ...rest: unknown[]) => void;
}

/** Stands in for a connection and answers 403, which npm and its like report at once instead of retrying. */
function refusingSocket(method: string): Duplex {
  const head = `HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: ${String(REFUSAL.length)}\r\n\r\n`;
  const socket = new Duplex({
    read() {
      this.push(method === "HEAD" ? head : head + REFUSAL);
      this.push(null);
    },
    write(_chunk, _encoding, done) {
      done();
    },
  });
  const ignore = (): Duplex => socket;
  for (const name of ["setTimeout", "setNoDelay", "setKeepAlive", "ref", "unref"]) Reflect.set(socket, name, ignore);
  return socket;
}

function headOf({ method, path, _header }: NodeRequest, early: OutgoingHttpHeaders): RequestHead {
  const header = (name: string): string | undefined =>
    _header === null ? early[name]?.toString() : new RegExp(`^${name}: (.*)`, "im").exec(_header)?.[1];
  const hasBody = header("transfer-encoding") !== undefined || Number(header("content-length") ?? 0) !== 0;
  const twoWay = header("upgrade") !== undefined || (hasBody && /^(GET|HEAD)$/.test(method));
  return { method, path: path.replace(/[?#].*/s, ""), twoWay, header };
}

export function guardHttp(policy: Policy): void {
  const prototype = Agent.prototype as NodeAgent;
  const { addRequest } = prototype;
  prototype.addRequest = function (request, options, ...rest) {
    if (options.socketPath) {
      addRequest.call(this, request, options, ...rest);
      return;
    }
    const target = { host: options.host ?? request.host, port: Number(options.port) };
    const judge = (): Error | undefined => {
      const head = headOf(request, request.getHeaders());
      // A proxy request's path is a whole URL, which may hold credentials.
      const shown = head.path.startsWith("/") ? head.path : "";
      return policy.allows(target, head) ? undefined : refuse(request.protocol, target, shown);
    };
    if (judge()) {
      request.onSocket(refusingSocket(request.method));
      return;
    }

    // Headers can still be added, so the request is judged again once they are final.
    const storeHeader = request._storeHeader.bind(request);
    request._storeHeader = (...args) => {
      storeHeader(...args);
      const error = judge();
      if (error) request.destroy(error);
    };
    const withdraw = expectConnection(target);
    request.once("socket", withdraw).once("close", withdraw);
    addRequest.call(this, request, options, ...rest);
  };
}
