import type { VNode } from "preact";
import type { UpgradeOrder } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { mayPush, useViewer } from "../shell/context.ts";
import { Card, Line, Lines } from "../ui/card.tsx";
import { Action } from "../ui/dialog.tsx";
import { Time } from "../ui/time.tsx";

const STOP_EFFECT = "Nothing more merges under it, and what it has put in the merge queue comes out again.";

export const HOW_TO_START = (
  <>
    Leave one with <code>pullwire upgrades start</code>, or ask an agent that has the merge scope.
  </>
);

function stop(repo: FormDataEntryValue | null): Promise<unknown> {
  return api("/api/upgrades/stop", { body: { repo } });
}

function OrderLine({ order: { repo, agent, since, maxStep, ended } }: { order: UpgradeOrder }): VNode {
  const mayStop = mayPush(useViewer(), repo) && !ended;
  const button = (
    <Action label="Stop" title={`Stop merging upgrades of ${repo}?`} confirm="Stop the order" run={() => stop(repo)}>
      <p class="muted">{STOP_EFFECT}</p>
    </Action>
  );

  return (
    <Line icon={ended ? "pause" : "play"} tone={ended ? "neutral" : "green"} aside={mayStop && button}>
      <strong>{repo}</strong>
      {ended ? (
        <span class="muted">
          Ended <Time at={ended.at} />: {ended.by ? `${ended.by} stopped it` : `${agent} lost the right to merge`}
        </span>
      ) : (
        <span class="muted">
          Left by {agent}, <Time at={since} /> · {maxStep ? `up to ${maxStep} steps` : "all that the policy allows"}
        </span>
      )}
    </Line>
  );
}

export function Orders({ orders }: { orders: UpgradeOrder[] }): VNode {
  return (
    <Card title="Standing orders">
      <Lines empty={<>No order stands. {HOW_TO_START}</>}>
        {orders.map((order) => (
          <OrderLine key={order.repo} order={order} />
        ))}
      </Lines>
    </Card>
  );
}

/** For when the orders cannot be listed, as in an outage of GitHub's. */
export function StopAnyOrder(): VNode {
  const viewer = useViewer();
  const repos = viewer.repos.filter(({ name }) => mayPush(viewer, name));

  return (
    <Action
      label="Stop an order"
      title="Stop merging upgrades"
      confirm="Stop the order"
      run={(form) => stop(form.get("repo"))}
    >
      <p class="muted">{STOP_EFFECT}</p>
      <label class="field">
        <span>Where</span>
        <select class="input" name="repo">
          {repos.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
    </Action>
  );
}
