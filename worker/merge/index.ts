import type { Tool } from "../api/tool.ts";
import { prApproveDepUpgrade } from "../upgrades/tools/pr-approve-dep-upgrade.ts";
import { prExpedite } from "./tools/pr-expedite.ts";
import { prStabilize } from "./tools/pr-stabilize.ts";

export const mergeTools: Tool[] = [prStabilize, prExpedite, prApproveDepUpgrade];
