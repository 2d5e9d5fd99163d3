import type { Tool } from "../tool.ts";
import { prApproveDepUpgrade } from "./pr-approve-dep-upgrade.ts";
import { prExpedite } from "./pr-expedite.ts";
import { prStabilize } from "./pr-stabilize.ts";

export const mergeTools: Tool[] = [prStabilize, prExpedite, prApproveDepUpgrade];
