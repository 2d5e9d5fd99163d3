import { type Agent, agentName } from "../../core/agent.ts";
import { type Refusal, refusal } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { sameName } from "../../core/text.ts";
import { iso } from "../../core/time.ts";
import { CLAIM_LIFE, claimOf, roleOf, withClaim, withoutClaim } from "../rules/claims.ts";
import { withReturn } from "../rules/departures.ts";
import { releaseNotice } from "../rules/notices.ts";
import { alreadyReviewed, notOpen, selfReviewed, tooManyClaims } from "../rules/refusals.ts";
import { waitEndedBy } from "../rules/review-status.ts";
import { type ReviewTask, taskFor } from "../rules/task.ts";
import type { Facts, ReviewServices } from "./review-state.ts";

export type Claimed = Refusal | ({ status: "claimed"; expiresAt: string } & ReviewTask);

function refuse(facts: Facts, agent: Agent): Refusal | undefined {
  return refusal(
    notOpen(facts),
    selfReviewed(facts, agent),
    alreadyReviewed(facts, agent),
    tooManyClaims(facts, agent),
  );
}

/** A claim is decided and stored with no `await` between, so it needs no lock and waits for no write. */
export async function claimReview(services: ReviewServices, ref: PullRef, agent: Agent): Promise<Claimed> {
  const { timeline, reviewState, taskCache } = services;
  const before = await reviewState.current(ref);
  const early = refuse(before, agent);
  if (early) return early;

  const [change, guidance] = await taskCache.both(before.pull);
  const facts = reviewState.facts();
  const sha = facts.pull.headSha;
  if (sha !== before.pull.headSha || refuse(facts, agent)) return claimReview(services, ref, agent);

  reviewState.keep(withReturn(withClaim(facts, agent), agent));
  const claimed = reviewState.facts();

  if (claimOf(facts.records, agent)?.sha !== sha) {
    const role = roleOf(claimed, agent);
    const waitedMs = waitEndedBy(facts, agent);
    timeline.share({
      kind: "review-claimed",
      by: agentName(agent),
      detail: `Claimed it as ${role}`,
      data: { sha, role, ...(waitedMs !== undefined && { waitedMs }) },
    });
  }

  return { status: "claimed", expiresAt: iso(facts.now + CLAIM_LIFE), ...taskFor(claimed, agent, change, guidance) };
}

export function releaseClaim({ timeline, reviewState }: ReviewServices, name: string, by: string): boolean {
  const { records } = reviewState;
  const claim = records.claims.find(({ agent }) => sameName(agentName(agent), name));
  if (!claim) return false;

  reviewState.keep(withoutClaim(records, claim.agent));
  reviewState.tell(releaseNotice(reviewState.facts(), claim.agent, by));
  timeline.add({
    kind: "review-released",
    by,
    detail: `Released the claim of ${agentName(claim.agent)}`,
  });
  return true;
}
