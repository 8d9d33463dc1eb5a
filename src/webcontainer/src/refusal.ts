export const REFUSAL = "Egress blocked by policy";

/** In a process that has this variable, the preload refuses everything. */
export const PROBE_VARIABLE = "DEVS_SANDBOX_PROBE";
export const PROBE_PASSED = "devs-sandbox: the shim is in force";

export interface BlockedEvent {
  readonly event: "webcontainer_egress_blocked";
  readonly host: string;
  /** Without credentials, query or fragment. */
  readonly url: string;
}

export type Log = (event: BlockedEvent) => void;

export function blockedEvent(host: string, url: string): BlockedEvent {
  return { event: "webcontainer_egress_blocked", host, url };
}

/** Escapes all but printable ASCII, because the workload chooses the text and a terminal may show it. */
export function logToConsole(event: BlockedEvent): void {
  const escape = (letter: string): string => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  console.warn(JSON.stringify(event).replace(/[^ -~]/g, escape));
}
