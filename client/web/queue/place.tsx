import type { VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { plural, sentence } from "../format.ts";
import { Card, Line } from "../ui/card.tsx";
import { queuePath } from "../url.ts";
import { numbersOf } from "./batch.tsx";
import { describeEstimate } from "./members.tsx";
import { MEMBER_STATES } from "./states.ts";

/** For the page of a pull request that waits in the queue. */
export function PlaceInQueue({ repo, place }: { repo: string; place: NonNullable<PullDetail["queue"]> }): VNode {
  const { position, length, state, batch, estimate, problem } = place;
  const { icon, tone, meaning } = MEMBER_STATES[state];

  const link = (
    <a class="button" href={queuePath(repo)}>
      Open the queue
    </a>
  );

  return (
    <Card title="In the merge queue" note={`Number ${position} of ${length}`} aside={link}>
      <ul class="lines">
        <Line icon={icon} tone={tone} aside={estimate && <span class="muted">Lands {describeEstimate(estimate)}</span>}>
          <strong>{meaning}</strong>
          {problem && <span class="muted">{state === "paused" ? problem.detail : sentence(problem.detail)}.</span>}
          {batch && (
            <span class="muted">
              <a class="link" href={`${batch.url}/checks`} target="_blank" rel="noreferrer">
                Batch #{batch.number}
              </a>{" "}
              holds {plural(batch.members.length, "pull request")}: {numbersOf(batch.members)}
            </span>
          )}
        </Line>
      </ul>
    </Card>
  );
}
