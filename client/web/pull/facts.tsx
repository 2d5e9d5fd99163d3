import type { ComponentChildren, VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { humanize, plural, shortSha } from "../format.ts";
import { ExternalLink, Icon, type IconName, Time, type Tone, Who } from "../ui/index.ts";
import { pullPath } from "../url.ts";
import { ClaimEnd, ReleaseClaim } from "./claim.tsx";

const CHECKS_SHOWN = 12;

const CHECKS: Record<PullDetail["checks"][number]["state"], { name: IconName; tone: Tone }> = {
  failed: { name: "failed", tone: "red" },
  "awaiting-approval": { name: "lock", tone: "amber" },
  pending: { name: "pending", tone: "amber" },
  passed: { name: "passed", tone: "green" },
  skipped: { name: "none", tone: "neutral" },
};

function Fact({ label, children }: { label: string; children: ComponentChildren[] }): VNode | null {
  if (children.length === 0) return null;

  return (
    <div>
      <dt>{label}</dt>
      {children}
    </div>
  );
}

function person(name: string): VNode {
  return (
    <dd key={name}>
      <Who name={name} />
    </dd>
  );
}

export function Facts({ pull }: { pull: PullDetail }): VNode {
  const { repo, number, checks, labels, stack } = pull;
  const layer = (other: number): VNode => (
    <dd key={other}>
      <a class="link" href={pullPath({ repo, number: other })}>
        #{other}
      </a>
    </dd>
  );

  return (
    <dl class="facts">
      <Fact label="Stacked on">{stack?.parent ? [layer(stack.parent)] : []}</Fact>
      <Fact label="Stacked on it">{stack?.children.map(layer) ?? []}</Fact>

      <Fact label="Checks">
        {checks.slice(0, CHECKS_SHOWN).map(({ name, state, url }) => (
          <dd key={name} class="check">
            <Icon {...CHECKS[state]} label={humanize(state)} />
            <ExternalLink href={url} label={name} />
          </dd>
        ))}
        {checks.length === 0 && <dd class="muted">None reported</dd>}
        {checks.length > CHECKS_SHOWN && <dd class="muted">{checks.length - CHECKS_SHOWN} more on GitHub</dd>}
      </Fact>

      <Fact label="Claimed by">
        {pull.claims.map((claim) => (
          <dd key={claim.agent} class="claim">
            <Who name={claim.agent} />
            <ReleaseClaim repo={repo} number={number} agent={claim.agent} />
            <span class="muted">
              {claim.role === "anchor" ? "Primary review" : "Second opinion"}, <ClaimEnd claim={claim} />
            </span>
          </dd>
        ))}
      </Fact>
      <Fact label="Asked to review">{pull.waitingOn.map(person)}</Fact>
      <Fact label="Monitored by">{pull.monitors.map(person)}</Fact>
      <Fact label="Auto-merge asked by">{pull.autoMerge ? [person(pull.autoMerge)] : []}</Fact>

      <Fact label="Change">
        <dd>
          {plural(pull.changedFiles, "file")}
          <span class="muted">
            +{pull.additions.toLocaleString()} −{pull.deletions.toLocaleString()}
          </span>
        </dd>
        <dd>
          <code>{shortSha(pull.headSha)}</code>
          <span class="muted">
            read <Time at={pull.asOf} />
          </span>
        </dd>
      </Fact>

      <Fact label="Labels">
        {labels.map((label) => (
          <dd key={label}>
            <span class="badge label">
              <span class="truncate">{label}</span>
            </span>
          </dd>
        ))}
      </Fact>
    </dl>
  );
}
