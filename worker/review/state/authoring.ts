import { agentName, sameAgent } from "../../core/agent.ts";
import { botCommandIn } from "../../core/bots.ts";
import { isProblem, Problem } from "../../core/problem.ts";
import { type Refusal, refusal } from "../../core/reason.ts";
import { pullKey } from "../../core/reference.ts";
import { sha256 } from "../../core/secrets.ts";
import { shortSha } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { githubAs } from "../../durable/env.ts";
import { writeOnce } from "../../durable/write-once.ts";
import { createIssue, type FiledIssue, findIssue, type Lookup } from "../../github/issues.ts";
import { withoutClaim } from "../rules/claims.ts";
import { notAuthor, notHead, notOpen, unknownFindings } from "../rules/refusals.ts";
import { standingSelfReview } from "../rules/requests.ts";
import { decidingPosition, positionsByFinding } from "../rules/rounds.ts";
import { type FollowUp, followUpText, type SelfReview, selfReviewText } from "../rules/wording.ts";
import type { LockedCall, ReviewCall } from "./review-state.ts";

const MAX_SELF_REVIEWERS = 100;

export type SelfReviewed = Refusal | { status: "recorded" | "already-recorded"; headSha: string; url: string };
export type FollowedUp = Refusal | { status: "created" | "already-exists"; issue: number; url: string };

function withAdvice(error: unknown): never {
  if (!isProblem(error, "forbidden")) throw error;

  throw new Problem("forbidden", `${error.message}. Give the App, or your token, write access to Issues.`);
}

export async function recordSelfReview(call: LockedCall, sha: string, texts: SelfReview): Promise<SelfReviewed> {
  const { ref, agent, writes, timeline, reviewState } = call;
  const facts = await reviewState.current(ref, sha);
  const { headSha, baseRef } = facts.pull;
  const text = selfReviewText(agent, headSha, texts);
  const refused = refusal(notOpen(facts), notAuthor(facts, agent), notHead(facts, sha), botCommandIn(text));
  if (refused) return refused;

  const standing = standingSelfReview(facts);
  const others = reviewState.records.selfReviewers
    .filter((other) => !sameAgent(other, agent))
    .slice(1 - MAX_SELF_REVIEWERS);
  reviewState.keep({ ...withoutClaim(reviewState.records, agent), selfReviewers: [...others, agent] });
  if (standing) return { status: "already-recorded", headSha, url: standing.url };

  const { entry } = await writes.keep(call.held, agent, "self-review", text);
  reviewState.keep({ ...reviewState.records, selfReview: { sha: headSha, baseRef, url: entry.url } });

  const detail = `Reviewed its own work at ${shortSha(headSha)}`;
  timeline.add({ kind: "self-review", by: agentName(agent), detail });
  return { status: "recorded", headSha, url: entry.url };
}

export async function createFollowUp(call: LockedCall, sha: string, content: FollowUp): Promise<FollowedUp> {
  const { ref, agent, state, timeline, writes, reviewState } = call;
  const facts = await reviewState.current(ref, sha);
  const known = state.followUp.get();
  const flaws = known ? [] : [notHead(facts, sha), unknownFindings(facts, content.findingIds)];
  const refused = refusal(notAuthor(facts, agent), ...flaws);
  if (refused) return refused;

  const { made: issue, repeated } = known
    ? { made: known, repeated: true }
    : await fileIssue(call, content).catch(withAdvice);
  if (!known?.linked) {
    state.followUp.set(issue);
    await writes.keep(call.held, agent, "follow-up", `What is left for later is in #${issue.number}.`);
    state.followUp.set({ ...issue, linked: true });

    const detail = `Filed the follow-up issue #${issue.number}`;
    timeline.add({ kind: "follow-up", by: agentName(agent), detail });
  }

  return { status: repeated ? "already-exists" : "created", issue: issue.number, url: issue.url };
}

/** The hidden id follows from the pull request alone, so the issue is found even after our records have expired. */
async function fileIssue(call: ReviewCall, content: FollowUp): Promise<{ made: FiledIssue; repeated: boolean }> {
  const { env, agent, state, reviewState } = call;
  const { pull, records } = reviewState.facts();
  const github = githubAs(env, agent);
  const writeId = await sha256(`follow-up ${pullKey(pull)}`);
  const trace = { author: { userId: agent.userId, login: pull.author.login }, since: pull.createdAt, writeId };
  const find = (): Promise<Lookup<FiledIssue>> => findIssue(github, pull.repo, trace);

  const { found } = await find();
  if (found) return { made: found, repeated: true };

  const byFinding = positionsByFinding(records);
  const origin = { agent, number: pull.number, sha: pull.headSha };
  const body = followUpText(content, origin, (id) => decidingPosition(byFinding.get(id))?.finding);

  return writeOnce({
    // An attempt that was cut off a moment ago may not show yet.
    wasTried: Date.now() < state.followUpFiledAt.get() + MINUTE,
    find,
    send: () => {
      state.followUpFiledAt.set(Date.now());
      return createIssue(github, pull.repo, { title: content.title, body }, writeId);
    },
  });
}
