import type { VNode } from "preact";
import type { BudgetHealth, InstallationHealth } from "../../../worker/contract.ts";
import { Notice, Stat, Time } from "../ui/index.ts";

const RESOURCES: Record<BudgetHealth["resource"], { name: string; unit: string }> = {
  core: { name: "REST", unit: "requests" },
  graphql: { name: "GraphQL", unit: "points" },
  search: { name: "Search", unit: "requests" },
};

function Budget({ resource, left: budget }: BudgetHealth): VNode {
  const { name, unit } = RESOURCES[resource];

  if (!budget) {
    return (
      <Stat label={`${name} budget`} note="Known after the first read">
        –
      </Stat>
    );
  }

  const { limit, remaining, resetAt } = budget;
  const note = (
    <>
      {remaining.toLocaleString()} of {limit.toLocaleString()} {unit} · resets <Time at={resetAt} />
    </>
  );

  return (
    <Stat label={`${name} budget`} note={note}>
      <span class="budget">
        {Math.round((100 * remaining) / limit)}%
        <span
          class="gauge"
          data-tone={remaining < limit / 5 ? "red" : "green"}
          style={{ "--share": remaining / limit }}
        />
      </span>
    </Stat>
  );
}

export function Pauses({ of, budgets }: { of: string; budgets: BudgetHealth[] }): VNode {
  return (
    <>
      {budgets.map(
        ({ resource, pausedUntil }) =>
          pausedUntil && (
            <Notice key={resource}>
              GitHub has asked Pullwire to wait. {RESOURCES[resource].name} requests for {of} resume{" "}
              <Time at={pausedUntil} />.
            </Notice>
          ),
      )}
    </>
  );
}

export function InstallationStats({ installation }: { installation: InstallationHealth }): VNode {
  const { owner, repos, openPulls, loading, lastWebhook, budgets } = installation;
  const scope = `in ${repos} ${repos === 1 ? "repository" : "repositories"} of ${owner}`;

  return (
    <>
      <dl class="stats installation-stats">
        <Stat label="Last webhook" note={lastWebhook?.event ?? "Run pullwire doctor if one is overdue"}>
          {lastWebhook ? <Time at={lastWebhook.at} /> : "None yet"}
        </Stat>
        {budgets.map((budget) => budget.resource !== "search" && <Budget key={budget.resource} {...budget} />)}
        <Stat
          label="Open pull requests"
          note={loading.length > 0 ? `${scope}, ${loading.length} still loading` : scope}
        >
          {openPulls.toLocaleString()}
        </Stat>
      </dl>

      <Pauses of={owner} budgets={budgets} />
    </>
  );
}
