/** The types of what the Worker sends. Clients import these, and nothing else of the Worker's. */

export type * from "./routes/auth/contract.ts";
export type * from "./routes/dashboard/contract.ts";
export type * from "./routes/doctor/contract.ts";
export type * from "./routes/human/contract.ts";
export type { Scope } from "./rules/agent.ts";
export type { InboxEvent, InboxPage } from "./rules/event.ts";
export type { Reason } from "./rules/reason.ts";
export type { Status } from "./rules/status.ts";
