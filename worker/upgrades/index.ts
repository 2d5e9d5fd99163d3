import type { Feature } from "../api/feature.ts";
import { upgradeList } from "./routes/upgrades.ts";
import { prApproveDepUpgrade } from "./tools/pr-approve-dep-upgrade.ts";
import { upgradeOrder } from "./tools/upgrade-order.ts";

export const upgrades: Feature = { tools: [prApproveDepUpgrade, upgradeOrder], routes: [upgradeList] };
