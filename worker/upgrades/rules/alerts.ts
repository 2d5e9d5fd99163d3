import type { Reason } from "../../core/reason.ts";
import { sameName } from "../../core/text.ts";
import type { Change, Versioning } from "./ecosystem.ts";
import { ecosystems } from "./ecosystems/index.ts";
import { parseRange } from "./versioning.ts";

/** An open Dependabot alert. */
export interface Alert {
  /** GitHub's name, such as `npm`, `rust`, `go` or `pip`. */
  ecosystem: string;
  name: string;
  /** GitHub's syntax, such as `>= 1.0.0, < 1.2.3`. */
  vulnerableRange: string;
  createdAt: number;
}

interface AlertFacts {
  changes: readonly Change[];
  alerts: readonly Alert[] | "unreadable";
  pushedAt: number;
}

/** For each of GitHub's operators, the results of a comparison that put a version outside the bound. */
const OUTSIDE = new Map([
  ["<", [0, 1]],
  ["<=", [1]],
  ["=", [-1, 1]],
  [">=", [-1]],
  [">", [-1, 0]],
]);

function isSafe(version: string, alert: Alert, versioning: Versioning): boolean {
  const range = parseRange(alert.vulnerableRange, versioning);
  if (!range || !/^[<>=#,]+$/.test(range.shape) || !versioning.parse(version)) return false;

  return range.bounds.some((bound) =>
    OUTSIDE.get(bound.operator)?.includes(Math.sign(versioning.compare(version, bound.version))),
  );
}

/** The versions that a lockfile holds or, without one, the lowest that the new range allows. */
function versionsAfter({ to, locked }: Change, versioning: Versioning): string[] {
  const floors = parseRange(to, versioning)?.bounds.filter(({ operator }) => !/^[<!]/.test(operator)) ?? [];

  return locked ?? floors.map(({ version }) => version);
}

function staysVulnerable(change: Change, alert: Alert): boolean {
  const ecosystem = ecosystems.find(({ name }) => name === change.ecosystem);
  if (!ecosystem) return true;
  if (!sameName(ecosystem.alertName ?? "", alert.ecosystem)) return false;
  if (!sameName(ecosystem.canonical(change.name), ecosystem.canonical(alert.name))) return false;

  const versions = versionsAfter(change, ecosystem.versioning);

  return versions.length === 0 || !versions.every((version) => isSafe(version, alert, ecosystem.versioning));
}

/** The merge check for security alerts. Its reasons go into comments, so they say nothing of any alert, not even how many. */
export function alertRefusals({ changes, alerts, pushedAt }: AlertFacts): Reason[] {
  if (alerts === "unreadable") {
    const detail = "could not read the security alerts; turn on Dependabot alerts and let the app read them";

    return [{ code: "alerts-unreadable", detail }];
  }

  const reasons: Reason[] = [];

  if (alerts.some((alert) => changes.some((change) => staysVulnerable(change, alert)))) {
    reasons.push({ code: "security-alert", detail: "an open security alert stands in the way; see the Security tab" });
  }
  if (!alerts.every(({ createdAt }) => createdAt < pushedAt)) {
    const detail = "a security alert was opened since this head was pushed; see the Security tab";
    reasons.push({ code: "new-security-alert", detail });
  }

  return reasons;
}
