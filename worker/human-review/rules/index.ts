export type { Shown } from "./confirmation.ts";
