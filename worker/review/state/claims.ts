import { type Agent, agentName } from "../../core/agent.ts";
import { type Refusal, refusal } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { sameName } from "../../core/text.ts";
import { iso } from "../../core/time.ts";
import type { Parts } from "../../durable/pull-request/services.ts";
import { CLAIM_LIFE, claimOf, roleOf, withClaim, withoutClaim } from "../rules/claims.ts";
import { withReturn } from "../rules/departures.ts";
import { releaseNotice } from "../rules/notices.ts";
import { alreadyReviewed, lineIsFull, notOpen, selfReviewed } from "../rules/refusals.ts";
import { type Task, taskFor } from "../rules/task.ts";
import type { Desk, Facts } from "./review-state.ts";
import type { Materials } from "./task-cache.ts";

export type Claimed = Refusal | ({ status: "claimed"; expiresAt: string } & Task);

function refuse(facts: Facts, agent: Agent): Refusal | undefined {
  return refusal(notOpen(facts), selfReviewed(facts, agent), alreadyReviewed(facts, agent), lineIsFull(facts, agent));
}

/** Hands out claims. One is decided and stored with no `await` between, so it needs no turn and waits for no write. */
export class Claims {
  readonly #parts: Parts;
  readonly #desk: Desk;
  readonly #materials: Materials;

  constructor(parts: Parts, desk: Desk, materials: Materials) {
    this.#parts = parts;
    this.#desk = desk;
    this.#materials = materials;
  }

  async claim(ref: PullRef, agent: Agent): Promise<Claimed> {
    const before = await this.#desk.current(ref);
    const early = refuse(before, agent);
    if (early) return early;

    const [change, guidance] = await this.#materials.both(before.pull);
    const facts = this.#desk.facts();
    const sha = facts.pull.headSha;
    if (sha !== before.pull.headSha || refuse(facts, agent)) return this.claim(ref, agent);

    this.#desk.keep(withReturn(withClaim(facts, agent), agent));
    const claimed = this.#desk.facts();

    if (claimOf(facts.records, agent)?.sha !== sha) {
      const role = roleOf(claimed, agent);
      const data = { sha, role, waitedMs: Math.max(0, facts.now - (facts.standing.requestedAt ?? facts.now)) };
      this.#parts.timeline.share({
        kind: "review-claimed",
        by: agentName(agent),
        detail: `Claimed it as ${role}`,
        data,
      });
    }

    return { status: "claimed", expiresAt: iso(facts.now + CLAIM_LIFE), ...taskFor(claimed, agent, change, guidance) };
  }

  release(name: string, by: string): boolean {
    const { records } = this.#desk;
    const claim = records.claims.find(({ agent }) => sameName(agentName(agent), name));
    if (!claim) return false;

    this.#desk.keep(withoutClaim(records, claim.agent));
    this.#desk.tell(releaseNotice(this.#desk.facts(), claim.agent, by));
    this.#parts.timeline.add({
      kind: "review-released",
      by,
      detail: `Released the claim of ${agentName(claim.agent)}`,
    });
    return true;
  }
}
