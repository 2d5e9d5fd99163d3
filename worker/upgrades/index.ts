import type { Feature } from "../api/feature.ts";
import { prApproveDepUpgrade } from "./tools/pr-approve-dep-upgrade.ts";

export const upgrades: Feature = { tools: [prApproveDepUpgrade] };
