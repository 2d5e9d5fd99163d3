import { type Agent, agentName } from "../../core/agent.ts";
import { type Refusal, refusal } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { sameName } from "../../core/text.ts";
import { iso } from "../../core/time.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { CLAIM_LIFE, claimOf, roleOf, withClaim, withoutClaim } from "../rules/claims.ts";
import { withReturn } from "../rules/departures.ts";
import { releaseNotice } from "../rules/notices.ts";
import { alreadyReviewed, lineIsFull, notOpen, selfReviewed } from "../rules/refusals.ts";
import { type ReviewTask, taskFor } from "../rules/task.ts";
import type { Facts, ReviewState } from "./review-state.ts";
import type { TaskCache } from "./task-cache.ts";

export type Claimed = Refusal | ({ status: "claimed"; expiresAt: string } & ReviewTask);

function refuse(facts: Facts, agent: Agent): Refusal | undefined {
  return refusal(notOpen(facts), selfReviewed(facts, agent), alreadyReviewed(facts, agent), lineIsFull(facts, agent));
}

/** Hands out claims. One is decided and stored with no `await` between, so it needs no turn and waits for no write. */
export class Claims {
  readonly #services: Services;
  readonly #reviewState: ReviewState;
  readonly #taskCache: TaskCache;

  constructor(services: Services, reviewState: ReviewState, taskCache: TaskCache) {
    this.#services = services;
    this.#reviewState = reviewState;
    this.#taskCache = taskCache;
  }

  async claim(ref: PullRef, agent: Agent): Promise<Claimed> {
    const before = await this.#reviewState.current(ref);
    const early = refuse(before, agent);
    if (early) return early;

    const [change, guidance] = await this.#taskCache.both(before.pull);
    const facts = this.#reviewState.facts();
    const sha = facts.pull.headSha;
    if (sha !== before.pull.headSha || refuse(facts, agent)) return this.claim(ref, agent);

    this.#reviewState.keep(withReturn(withClaim(facts, agent), agent));
    const claimed = this.#reviewState.facts();

    if (claimOf(facts.records, agent)?.sha !== sha) {
      const role = roleOf(claimed, agent);
      const data = { sha, role, waitedMs: Math.max(0, facts.now - (facts.reviewStatus.requestedAt ?? facts.now)) };
      this.#services.timeline.share({
        kind: "review-claimed",
        by: agentName(agent),
        detail: `Claimed it as ${role}`,
        data,
      });
    }

    return { status: "claimed", expiresAt: iso(facts.now + CLAIM_LIFE), ...taskFor(claimed, agent, change, guidance) };
  }

  release(name: string, by: string): boolean {
    const { records } = this.#reviewState;
    const claim = records.claims.find(({ agent }) => sameName(agentName(agent), name));
    if (!claim) return false;

    this.#reviewState.keep(withoutClaim(records, claim.agent));
    this.#reviewState.tell(releaseNotice(this.#reviewState.facts(), claim.agent, by));
    this.#services.timeline.add({
      kind: "review-released",
      by,
      detail: `Released the claim of ${agentName(claim.agent)}`,
    });
    return true;
  }
}
