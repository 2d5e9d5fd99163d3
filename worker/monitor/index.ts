import type { Tool } from "../api/tool.ts";
import { prMonitor } from "./tools/pr-monitor.ts";
import { prStatus } from "./tools/pr-status.ts";
import { prWait } from "./tools/pr-wait.ts";

export const monitorTools: Tool[] = [prStatus, prMonitor, prWait];
