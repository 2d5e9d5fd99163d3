import type { VNode } from "preact";
import { plural } from "../format.ts";
import { isBehind, useHealth } from "../shell/health.ts";
import { Icon } from "../ui/icon.tsx";

const NAMES_SHOWN = 3;

function some(names: string[]): string {
  const rest = names.length - NAMES_SHOWN;

  return names.slice(0, NAMES_SHOWN).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** What holds up work without showing in any row. */
export function Alerts(): VNode | null {
  const { data } = useHealth();
  const installations = data?.installations ?? [];

  const frozen = installations.flatMap(({ freezes }) => freezes.map(({ target }) => target));
  const broken = installations.flatMap(({ brokenPolicies }) => brokenPolicies.map(({ repo }) => repo));
  const failing = installations.reduce((sum, { failingTotal }) => sum + failingTotal, 0);

  const alerts = [
    isBehind(data) && "Not all of GitHub could be read, so pull requests may be missing or out of date.",
    frozen.length > 0 && `Merges are frozen in ${some(frozen)}.`,
    broken.length > 0 && `The policy file is broken in ${some(broken)}.`,
    failing > 0 && `Pullwire has ${plural(failing, "failing request")} to GitHub.`,
  ].filter(Boolean);
  if (alerts.length === 0) return null;

  return (
    <a class="notice banner alerts" data-tone="amber" href="/status">
      <Icon name="alert" />
      <span>{alerts.join(" ")}</span>
      <strong>Health</strong>
      <Icon name="right" />
    </a>
  );
}
