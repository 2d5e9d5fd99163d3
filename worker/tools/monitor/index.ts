import type { Tool } from "../tool.ts";
import { prMonitor } from "./pr-monitor.ts";
import { prStatus } from "./pr-status.ts";
import { prWait } from "./pr-wait.ts";

export const monitorTools: Tool[] = [prStatus, prMonitor, prWait];
