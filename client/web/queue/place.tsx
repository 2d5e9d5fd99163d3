import type { VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { plural, sentence } from "../format.ts";
import { ButtonLink, ExternalLink, Line, ListCard } from "../ui/index.ts";
import { queuePath } from "../url.ts";
import { numbersOf } from "./batch.tsx";
import { describeEstimate } from "./members.tsx";
import { MEMBER_STATES } from "./states.ts";

/** For the page of a pull request that waits in the queue. */
export function PlaceInQueue({ repo, place }: { repo: string; place: NonNullable<PullDetail["queue"]> }): VNode {
  const { position, length, state, batch, estimate, problem } = place;
  const { icon, tone, meaning } = MEMBER_STATES[state];

  const link = <ButtonLink label="Open the queue" href={queuePath(repo)} />;

  return (
    <ListCard title="In the merge queue" note={`Number ${position} of ${length}`} aside={link}>
      <Line icon={icon} tone={tone} aside={estimate && <span class="muted">Lands {describeEstimate(estimate)}</span>}>
        <strong>{meaning}</strong>
        {problem && <span class="muted">{state === "paused" ? problem.detail : sentence(problem.detail)}.</span>}
        {batch && (
          <span class="muted">
            <ExternalLink class="link" href={`${batch.url}/checks`} label={`Batch #${batch.number}`} /> holds{" "}
            {plural(batch.members.length, "pull request")}: {numbersOf(batch.members)}
          </span>
        )}
      </Line>
    </ListCard>
  );
}
