// Tries each way out against a server of its own, so that even an unguarded probe reaches nobody else.
import { once } from "node:events";
import { createServer, get } from "node:http";
import { type AddressInfo, connect } from "node:net";

import { PROBE_PASSED, REFUSAL } from "../refusal.js";

async function probe(): Promise<void> {
  const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { address, port } = server.address() as AddressInfo;
  const url = `http://${address}:${String(port)}/`;

  const refused = {
    fetch: (await fetch(url)).status === 403,
    http: await new Promise<boolean>((resolve) => {
      get(url, ({ statusCode }) => {
        resolve(statusCode === 403);
      });
    }),
    net: await once(connect(port, address), "connect").then(
      () => false,
      (error: unknown) => String(error).includes(REFUSAL),
    ),
  };
  const open = Object.entries(refused).flatMap(([way, held]) => (held ? [] : [way]));
  const verdict = open.length === 0 ? PROBE_PASSED : `not guarded: ${open.join(", ")}`;
  process.stdout.write(`${verdict}\n`, () => process.exit(open.length));
}

void probe();
