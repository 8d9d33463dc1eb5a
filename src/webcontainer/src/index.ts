export type { SessionConfig } from "./config.js";
export type { Container } from "./container.js";
export { type SandboxSession, WebContainerDriver, type Workload } from "./driver.js";
export type { BlockedEvent } from "./refusal.js";
export { type ShimConfig, WebContainerNetworkShim } from "./shim.js";
