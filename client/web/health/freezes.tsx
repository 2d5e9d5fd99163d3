import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Freeze, FreezeListing, Frozen } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { useResource } from "../resource.ts";
import { Card, Line, Lines } from "../ui/card.tsx";
import { Action } from "../ui/dialog.tsx";
import { Warning } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";

function nameOf(target: string): string {
  return target.includes("/") ? target : `All of ${target}`;
}

interface FieldsProps {
  targets: string[];
  freezes: Freeze[];
}

function FreezeFields({ targets, freezes }: FieldsProps): VNode {
  const [chosen, choose] = useState(targets[0]);
  const standing = freezes.find(({ target }) => target === chosen);

  return (
    <>
      <p class="muted">The gate refuses every merge there until someone lifts the freeze. Reviews go on.</p>
      <label class="field">
        <span>Where</span>
        <select class="input" name="target" onChange={(event) => choose(event.currentTarget.value)}>
          {targets.map((target) => (
            <option key={target} value={target}>
              {nameOf(target)}
            </option>
          ))}
        </select>
      </label>
      {standing && (
        <Warning>
          {standing.by} has frozen it already: <bdi>“{standing.reason}”</bdi>. Yours would replace that freeze.
        </Warning>
      )}
      <label class="field">
        <span>Reason</span>
        <input class="input" name="reason" placeholder="Release 2.4 is being cut" required maxLength={200} />
      </label>
    </>
  );
}

function Unfreeze({ freeze: { target, afterwards } }: { freeze: FreezeListing }): VNode {
  return (
    <Action
      label="Unfreeze"
      title={`Unfreeze ${target}?`}
      confirm="Lift freeze"
      run={() => api("/api/unfreeze", { body: { target } })}
    >
      <p class="muted">{afterwards}</p>
    </Action>
  );
}

/** Freezing rests on its own request, which is answered in an outage too. */
export function Freezes(): VNode {
  const { data, error } = useResource<{ freezes: FreezeListing[] }>("/api/freezes", { gap: 2000 });
  const offer = useResource<{ targets: string[] }>("/api/freezes/targets", { affectedBy: () => false });
  const [made, setMade] = useState<Frozen>();
  const { freezes = [] } = data ?? {};
  const { targets = [] } = offer.data ?? {};

  const action = targets.length > 0 && (
    <Action
      label="Freeze"
      title="Freeze merges"
      confirm="Freeze merges"
      run={async (form) => setMade(await api<Frozen>("/api/freeze", { body: Object.fromEntries(form) }))}
    >
      <FreezeFields targets={targets} freezes={freezes} />
    </Action>
  );

  const forOthers = offer.data ? "A maintainer can freeze merges." : (offer.error ?? "");
  const advice = action ? "Freeze to stop all merges through the gate." : forOthers;
  const unlisted = `${made ? `${nameOf(made.target)} is frozen. ` : ""}Freezes cannot be listed now.`;

  return (
    <Card title="Freezes" aside={action}>
      <Lines empty={error ? unlisted : data ? `Nothing is frozen. ${advice}` : "Loading…"}>
        {freezes.map((freeze) => (
          <Line key={freeze.target} icon="lock" tone="blue" aside={freeze.mayLift && <Unfreeze freeze={freeze} />}>
            <strong>{nameOf(freeze.target)}</strong>
            <span class="muted">
              <bdi>{freeze.reason}</bdi> · {freeze.by}, <Time at={freeze.at} />
            </span>
            {made?.replaced && made.at === freeze.at && (
              <span class="muted">
                It replaced the freeze by {made.replaced.by}: <bdi>{made.replaced.reason}</bdi>
              </span>
            )}
          </Line>
        ))}
      </Lines>
    </Card>
  );
}
