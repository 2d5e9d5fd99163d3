import type { Adapter } from "../adapters/adapter.ts";

export const humanAdapters: Adapter[] = [];
