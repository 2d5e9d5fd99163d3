import type { VNode } from "preact";
import type { InstallationHealth } from "../../../worker/contract.ts";
import { Stat } from "../ui/card.tsx";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";

function Budget({ budget }: Pick<InstallationHealth, "budget">): VNode {
  if (!budget) {
    return (
      <Stat label="API budget" note="Known after the first read">
        –
      </Stat>
    );
  }

  const { limit, remaining, resetAt } = budget;
  const note = (
    <>
      {remaining.toLocaleString()} of {limit.toLocaleString()} points · resets <Time at={resetAt} />
    </>
  );

  return (
    <Stat label="API budget" note={note}>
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

export function Vitals({ installation }: { installation: InstallationHealth }): VNode {
  const { owner, repos, openPulls, loading, lastWebhook, budget, pausedUntil } = installation;
  const scope = `in ${repos} ${repos === 1 ? "repository" : "repositories"} of ${owner}`;

  return (
    <>
      <dl class="stats vitals">
        <Stat label="Last webhook" note={lastWebhook?.event ?? "Run pullwire doctor if one is overdue"}>
          {lastWebhook ? <Time at={lastWebhook.at} /> : "None yet"}
        </Stat>
        <Budget budget={budget} />
        <Stat
          label="Open pull requests"
          note={loading.length > 0 ? `${scope}, ${loading.length} still loading` : scope}
        >
          {openPulls.toLocaleString()}
        </Stat>
      </dl>

      {pausedUntil && (
        <p class="notice" data-tone="amber">
          <Icon name="alert" />
          <span>
            GitHub has asked Pullwire to wait. Reads for {owner} resume <Time at={pausedUntil} />.
          </span>
        </p>
      )}
    </>
  );
}
