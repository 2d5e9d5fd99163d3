export type { Need, NeedFollower } from "./need.ts";
