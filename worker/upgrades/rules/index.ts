export { type Alert, alertRefusals } from "./alerts.ts";
export type { Change } from "./ecosystem.ts";
export { isDependencyFile } from "./ecosystems/index.ts";
export { judgeUpgrade, serves, type Upgrade, type UpgradeFile } from "./judge.ts";
