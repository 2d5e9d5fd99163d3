import type { Feature } from "../api/feature.ts";
import { prBrief } from "./tools/pr-brief.ts";
import { prMonitor } from "./tools/pr-monitor.ts";
import { prStatus } from "./tools/pr-status.ts";
import { prWait } from "./tools/pr-wait.ts";

export const monitor: Feature = { tools: [prStatus, prBrief, prMonitor, prWait] };

export type { Monitors } from "./state/monitors.ts";
