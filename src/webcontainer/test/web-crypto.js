// The MCP SDK's server needs this global, which Node 18 lacks.
import { webcrypto } from "node:crypto";

globalThis.crypto ??= webcrypto;
