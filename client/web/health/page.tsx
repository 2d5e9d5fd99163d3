import type { VNode } from "preact";
import type { Health } from "../../../worker/contract.ts";
import { ReleaseClaim } from "../pull/release.tsx";
import { useResource } from "../resource.ts";
import { Page, Sheet } from "../shell/page.tsx";
import { Card } from "../ui/card.tsx";
import { Line, Lines } from "../ui/line.tsx";
import { PullLink } from "../ui/pull-link.tsx";
import { Time } from "../ui/time.tsx";
import { Freezes } from "./freezes.tsx";
import { Vitals } from "./vitals.tsx";
import "./health.css";

function Problems({ installations }: Health): VNode {
  const policies = installations.flatMap(({ brokenPolicies }) => brokenPolicies);
  const failing = installations.flatMap((installation) => installation.failing);
  const unlisted = installations.reduce((sum, { failingTotal }) => sum + failingTotal, 0) - failing.length;

  return (
    <Card title="Problems" note={unlisted > 0 && `${unlisted.toLocaleString()} more are not listed`}>
      <ul class="lines">
        {policies.map(({ repo, error }) => (
          <Line key={repo} icon="alert" tone="red">
            <strong>The policy file of {repo} is broken, which stops its merges</strong>
            <span class="muted">{error}</span>
          </Line>
        ))}
        {failing.map(({ kind, detail, ...pull }) => (
          <Line key={`${pull.repo}#${pull.number} ${detail}`} icon="alert" tone={kind === "write" ? "red" : "amber"}>
            <PullLink pull={pull} />
            <span class="muted">
              {kind === "write" ? "A write keeps failing" : "It could not be read"} · {detail}
            </span>
          </Line>
        ))}
        {policies.length + failing.length === 0 && (
          <Line icon="passed" tone="green">
            No write is failing, and no policy file is broken.
          </Line>
        )}
      </ul>
    </Card>
  );
}

function Claims({ installations }: Health): VNode {
  const claims = installations.flatMap((installation) => installation.claims);

  return (
    <Card title="Claims" note="Oldest first">
      <Lines empty="No agent holds a claim. One that is stuck can be released here.">
        {claims
          .sort((left, right) => left.since.localeCompare(right.since))
          .map((claim) => (
            <Line
              key={`${claim.repo}#${claim.number} ${claim.agent}`}
              icon="review"
              tone="accent"
              aside={<ReleaseClaim {...claim} />}
            >
              <PullLink pull={claim} />
              <span class="muted">
                {claim.agent} · claimed <Time at={claim.since} /> · lapses <Time at={claim.expiresAt} />
              </span>
            </Line>
          ))}
      </Lines>
    </Card>
  );
}

export function HealthPage(): VNode {
  const resource = useResource<Health>("/api/dashboard/health");

  return (
    <Page title="Health" resource={resource}>
      {({ installations }) => (
        <Sheet narrow>
          {installations.map((installation) => (
            <Vitals key={installation.owner} installation={installation} />
          ))}
          <Problems installations={installations} />
          <Freezes freezes={installations.flatMap(({ freezes }) => freezes)} />
          <Claims installations={installations} />
        </Sheet>
      )}
    </Page>
  );
}
