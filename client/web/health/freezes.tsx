import type { VNode } from "preact";
import type { InstallationHealth } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { freezable, useViewer } from "../shell/context.ts";
import { Card, Line, Lines } from "../ui/card.tsx";
import { Action } from "../ui/dialog.tsx";
import { Time } from "../ui/time.tsx";

function nameOf(target: string): string {
  return target.includes("/") ? target : `All of ${target}`;
}

function Freeze({ targets }: { targets: string[] }): VNode {
  return (
    <Action
      label="Freeze"
      title="Freeze merges"
      confirm="Freeze merges"
      run={(form) => api("/api/freeze", { body: Object.fromEntries(form) })}
    >
      <p class="muted">The gate refuses every merge there until someone lifts the freeze. Reviews go on.</p>
      <label class="field">
        <span>Where</span>
        <select class="input" name="target">
          {targets.map((target) => (
            <option key={target} value={target}>
              {nameOf(target)}
            </option>
          ))}
        </select>
      </label>
      <label class="field">
        <span>Reason</span>
        <input class="input" name="reason" placeholder="Release 2.4 is being cut" required maxLength={200} />
      </label>
    </Action>
  );
}

function Unfreeze({ target }: { target: string }): VNode {
  return (
    <Action
      label="Unfreeze"
      title={`Unfreeze ${target}?`}
      confirm="Lift freeze"
      run={() => api("/api/unfreeze", { body: { target } })}
    >
      <p class="muted">Pull requests that pass the gate can be merged again, some of them at once.</p>
    </Action>
  );
}

export function Freezes({ freezes }: Partial<Pick<InstallationHealth, "freezes">>): VNode {
  const targets = freezable(useViewer());
  const advice = targets.length > 0 ? "Freeze to stop all merges through the gate." : "A maintainer can freeze merges.";

  return (
    <Card title="Freezes" aside={targets.length > 0 && <Freeze targets={targets} />}>
      <Lines empty={`${freezes ? "Nothing is frozen." : "Freezes cannot be listed now."} ${advice}`}>
        {(freezes ?? []).map(({ target, reason, by, at }) => (
          <Line key={target} icon="lock" tone="blue" aside={targets.includes(target) && <Unfreeze target={target} />}>
            <strong>{nameOf(target)}</strong>
            <span class="muted">
              <bdi>{reason}</bdi> · {by}, <Time at={at} />
            </span>
          </Line>
        ))}
      </Lines>
    </Card>
  );
}
