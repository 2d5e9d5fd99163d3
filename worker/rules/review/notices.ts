import { type Agent, agentName } from "../agent.ts";
import { pullName } from "../reference.ts";
import { shortSha } from "../text.ts";
import { abandonedClaim, isLive, roleOf } from "./claims.ts";
import type { Claim, ReviewFacts, Verdict } from "./records.ts";
import { openRecalls, openRequests, reviewerName } from "./requests.ts";
import { hasBlockers, primaryAt } from "./rounds.ts";
import { verdictWords } from "./wording.ts";

/** An inbox event. Its text reaches a model as its user's words, so it holds nothing that anyone wrote. */
export interface Notice {
  /** Without `name`, every agent of the user but for `except`. */
  to: { userId: number; name?: string };
  except?: string;
  kind: string;
  text: string;
}

/** A notice that is due for as long as something is true, and is sent once for each key. */
type KeyedNotice = Notice & { key: string };

function about({ pull }: ReviewFacts, news: string, sha = pull.headSha): string {
  return `[Review] ${pullName(pull)} at ${shortSha(sha)}: ${news}`;
}

function requested(facts: ReviewFacts, before = Infinity): KeyedNotice[] {
  const selfReviewer = facts.records.selfReviewers.at(-1);

  return openRequests(facts).flatMap((request) => {
    const { userId, name, made, at } = request;
    if (userId === undefined || at > before || (request.forPerson && request.asCodeOwner)) return [];

    const asker = made ? `${agentName(made.by)} asks you` : "you are asked";
    return {
      key: `requested:${userId}:${reviewerName(request).toLowerCase()}:${at}:${made?.sha}`,
      to: { userId, name },
      except: selfReviewer?.userId === userId ? selfReviewer.name : undefined,
      kind: "review-requested",
      text: about(facts, `${asker} for a review. Claim it with review_claim.`),
    };
  });
}

/** A claim that lapsed with nobody behind it leaves the review to whoever else is asked. */
function abandoned(facts: ReviewFacts): KeyedNotice[] {
  const lapsed = abandonedClaim(facts);
  if (!lapsed) return [];

  const { agent, expiresAt } = lapsed;
  const news = `the claim of ${agentName(agent)} has lapsed, and a review is still wanted. Claim it with review_claim.`;

  return requested(facts, expiresAt).flatMap(({ key, to, except, kind }) => {
    const isClaimantsLogin = to.userId === agent.userId;
    if (isClaimantsLogin && except) return [];

    const text = about(facts, news);
    return { key: `${key}:${expiresAt}`, to, except: isClaimantsLogin ? agent.name : except, kind, text };
  });
}

function recalled(facts: ReviewFacts): KeyedNotice[] {
  return openRecalls(facts).map(({ verdict, sha }) => {
    const news =
      verdict.sha === sha
        ? "the author has answered your findings without a new commit"
        : `there is a fix for your review of ${shortSha(verdict.sha)}, with your feedback answered and no check pending or failing`;

    return {
      key: `recalled:${verdict.id}:${sha}`,
      to: verdict.agent,
      kind: "review-rereview",
      text: about(facts, `${news}. Claim it with review_claim, and review it again.`),
    };
  });
}

function newsFor(facts: ReviewFacts, claim: Claim): [kind: string, news: string] | undefined {
  const { pull, records, now } = facts;
  if (pull.state !== "open") {
    return isLive(claim, now) ? ["review-closed", `it is ${pull.state}. Stop reviewing it.`] : undefined;
  }

  if (!isLive(claim, now))
    return ["review-lapsed", "your claim has lapsed. If you are still at it, call review_claim."];
  if (claim.sha !== pull.headSha) {
    return [
      "review-head-moved",
      `the head has moved from ${shortSha(claim.sha)}. Call review_claim to pin the new one.`,
    ];
  }
  if (!claim.behindAnchor) return undefined;

  const primary = primaryAt(records, pull.headSha);
  if (primary) {
    const next = "Call review_claim to read it, then review_enrich.";
    return [
      "review-primary",
      `the primary review has landed: ${agentName(primary.agent)} ${verdictWords(primary)}. ${next}`,
    ];
  }

  const promotion = "the anchor's claim has ended, and you are next. Post the primary review with review_complete.";
  return roleOf(facts, claim.agent) === "anchor" ? ["review-promoted", promotion] : undefined;
}

function claimed(facts: ReviewFacts): KeyedNotice[] {
  return facts.records.claims.flatMap((claim) => {
    const [kind, news] = newsFor(facts, claim) ?? [];
    if (!kind || !news) return [];

    const occasion = kind === "review-lapsed" ? claim.expiresAt : claim.at;
    return { key: `${kind}:${agentName(claim.agent)}:${occasion}`, to: claim.agent, kind, text: about(facts, news) };
  });
}

export function noticesFor(facts: ReviewFacts): KeyedNotice[] {
  return [...requested(facts), ...abandoned(facts), ...recalled(facts), ...claimed(facts)];
}

export function releaseNotice(facts: ReviewFacts, agent: Agent, by: string): Notice {
  return { to: agent, kind: "review-released", text: about(facts, `${by} released your claim. Stop reviewing it.`) };
}

/** For an author whose agent has no monitor to report the verdict. */
export function verdictNotice(facts: ReviewFacts, verdict: Verdict): Notice {
  const { id: userId } = facts.pull.author;
  const next = hasBlockers(verdict) ? "Read it with pr_monitor feedback." : "pr_status says what is left to do.";

  return {
    to: { userId, name: facts.records.selfReviewers.at(-1)?.name },
    except: verdict.agent.userId === userId ? verdict.agent.name : undefined,
    kind: "verdict",
    text: about(facts, `${agentName(verdict.agent)} ${verdictWords(verdict)}. ${next}`, verdict.sha),
  };
}
