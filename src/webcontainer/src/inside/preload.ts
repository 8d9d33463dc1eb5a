// Every Node process in the container loads this before its own code.
import { readFileSync } from "node:fs";

import type { PolicyConfig } from "../config.js";
import { guardFetch, originalFetch, replaceFetch, type Send } from "../fetch.js";
import { Policy, targetOf } from "../policy.js";
import { logToConsole, PROBE_VARIABLE } from "../refusal.js";
import { guardHttp } from "./http.js";
import { expectConnection, guardSockets } from "./sockets.js";

const config = JSON.parse(readFileSync(`${__dirname}/config.json`, "utf8")) as PolicyConfig;
const policy = new Policy(process.env[PROBE_VARIABLE] ? { allowedHosts: [] } : config);

const fetch = originalFetch();
const send: Send = (request, init) => {
  const withdraw = expectConnection(targetOf(new URL(request.url)));
  return fetch(request, init).finally(withdraw);
};

guardSockets(policy);
guardHttp(policy);
replaceFetch(guardFetch(policy, send, logToConsole));
