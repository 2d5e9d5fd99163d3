import type { VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { SECTIONS } from "../board/sections.ts";
import { sentence } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { Line } from "../ui/line.tsx";
import { Time } from "../ui/time.tsx";

const PARTIES = { person: "A person", author: "Author", reviewer: "Reviewer", ci: "CI" };

export function Readiness({ pull }: { pull: PullDetail }): VNode {
  const { ready, blockers, accepted, stalled } = pull;

  const stall = stalled && (
    <span class="badge" data-tone="red">
      {stalled.detail} · <Time at={stalled.since} bare />
    </span>
  );

  return (
    <Card title={ready ? "Why it is ready" : "Why it is not ready"} aside={stall}>
      <ul class="lines">
        {ready && (
          <Line icon="passed" tone="green">
            <strong>Nothing stands in the way</strong>
            <span class="muted">It is a person's turn to review or merge it.</span>
          </Line>
        )}
        {blockers.map(({ detail, who, next }) => {
          const party = who === "nobody" ? "person" : who;
          const { icon, tone } = SECTIONS[party];

          return (
            <Line key={detail} icon={icon} tone={tone} aside={<span class="muted">{PARTIES[party]}</span>}>
              <strong>{sentence(detail)}</strong>
              <span class="muted">{next}</span>
            </Line>
          );
        })}
        {accepted.map(({ detail }) => (
          <Line key={detail} icon="none" tone="neutral">
            <strong>{sentence(detail)}</strong>
            <span class="muted">An agent accepted this when it marked the pull request ready.</span>
          </Line>
        ))}
      </ul>
    </Card>
  );
}
