import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Freeze, FreezeListing, Frozen } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { useResource } from "../resource.ts";
import { Action, Line, ListCard, Notice, SelectField, TextField, Time } from "../ui/index.ts";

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
  const options = targets.map((value) => ({ value, label: nameOf(value) }));

  return (
    <>
      <p class="muted">The gate refuses every merge there until someone lifts the freeze. Reviews go on.</p>
      <SelectField label="Where" name="target" options={options} onChange={choose} />
      {standing && (
        <Notice>
          {standing.by} has frozen it already: <bdi>“{standing.reason}”</bdi>. Yours would replace that freeze.
        </Notice>
      )}
      <TextField label="Reason" name="reason" placeholder="Release 2.4 is being cut" required maxLength={200} />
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
    <ListCard
      title="Freezes"
      aside={action}
      empty={error ? unlisted : data ? `Nothing is frozen. ${advice}` : "Loading…"}
    >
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
    </ListCard>
  );
}
