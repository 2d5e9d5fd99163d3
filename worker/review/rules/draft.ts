import type { Agent } from "../../core/agent.ts";
import type { Purpose } from "../../core/authorship.ts";
import type { BranchRules } from "../../core/context.ts";
import type { Reason } from "../../core/reason.ts";
import { quote } from "../../core/text.ts";
import type { LineComment } from "./change.ts";
import { checkFindings } from "./convergence.ts";
import { type Assessment, blockersAmong, type Finding, isGone, isOpen, type StatedFinding } from "./finding.ts";
import { objectsNatively, requestsToPutBack, whyWithheld } from "./github-verdicts.ts";
import type { Intent, Opinion, ReviewEvent, ReviewFacts, Verdict } from "./records.ts";
import { repliesOf } from "./replies.ts";
import { hasBlockers, type Mode, modeFor, owedStatus } from "./rounds.ts";
import { verdictWords } from "./wording.ts";

/** What `review_complete` (with an event) or `review_enrich` (with an opinion) hands in. */
export type Submission = {
  reviewedSha: string;
  summary: string;
  mode?: Mode;
  findings: StatedFinding[];
  comments: LineComment[];
} & ({ event: ReviewEvent } | { opinion: Opinion; assessments: Assessment[] });

export type Draft = Omit<Intent, "id" | "digest" | "claimedAt">;

/** The findings of a primary review that a second opinion must confirm or refute. */
export function toAssess(primary: Verdict | undefined): string[] {
  return primary?.findings.filter((finding) => !isGone(finding)).map(({ id }) => id) ?? [];
}

function assessmentProblems(assessments: Assessment[], primary: Verdict | undefined): Reason[] {
  const given = Map.groupBy(assessments, ({ findingId }) => findingId);
  const missing = toAssess(primary).filter((id) => !given.has(id));
  const unknown = [...given.keys()].filter((id) => !primary?.findings.some((finding) => finding.id === id));
  const repeated = [...given].filter(([, alike]) => alike.length > 1).map(([id]) => id);

  return [
    ...missing.map((id): Reason => ({ code: "assessment-missing", detail: `Confirm or refute finding ${quote(id)}.` })),
    ...unknown.map(
      (id): Reason => ({ code: "unknown-finding", detail: `The primary review has no finding ${quote(id)}.` }),
    ),
    ...repeated.map(
      (id): Reason => ({ code: "duplicate-assessment", detail: `Finding ${quote(id)} is assessed twice.` }),
    ),
  ];
}

function eventProblems(event: ReviewEvent, findings: Finding[]): Reason[] {
  const blocks = hasBlockers({ findings });

  if (event === "request-changes" && !blocks) {
    return [{ code: "no-blocker", detail: "request-changes needs a finding with blocking: true." }];
  }
  if (event === "approve" && blocks) {
    return [{ code: "approves-blocker", detail: "approve allows no blocking finding. Request changes instead." }];
  }
  return [];
}

/** The verdict that a second opinion amounts to. */
function stanceOf(
  { opinion, assessments }: { opinion: Opinion; assessments: Assessment[] },
  findings: Finding[],
  primary: Verdict | undefined,
  withdraws: boolean,
): ReviewEvent {
  const confirmed = assessments.filter(({ disposition }) => disposition === "confirm");
  const upholds = blockersAmong(primary?.findings ?? []).some(({ id }) =>
    confirmed.some((one) => one.findingId === id),
  );
  if (upholds || hasBlockers({ findings })) return "request-changes";

  if (primary && hasBlockers(primary)) return opinion === "agree" ? "comment" : "approve";
  if (opinion === "disagree") return "comment";
  return primary?.event === "approve" || withdraws ? "approve" : "comment";
}

function opinionOf(event: ReviewEvent, primary: Verdict): Opinion {
  if (event === primary.event) return "agree";

  return event === "comment" || primary.event === "comment" ? "mixed" : "disagree";
}

/** Turns a submission into the review to post, or lists all that is wrong with it. `primary` is another agent's. */
export function draftOf(
  facts: ReviewFacts,
  rules: BranchRules,
  agent: Agent,
  submission: Submission,
  primary: Verdict | undefined,
): Draft | Reason[] {
  const { records, pull, now } = facts;
  const sha = pull.headSha;
  const mode = modeFor(records, agent, sha);
  const objects = objectsNatively(facts, agent);

  const owed = owedStatus(records, agent, sha, !primary);
  const { findings, problems } = checkFindings(records, mode, owed, submission.findings);

  const isCompletion = "event" in submission;
  const event = isCompletion ? submission.event : stanceOf(submission, findings, primary, objects);
  problems.push(
    ...(isCompletion ? eventProblems(event, findings) : assessmentProblems(submission.assessments, primary)),
  );

  if (submission.mode && submission.mode !== mode) {
    problems.push({ code: "wrong-mode", detail: `The history makes this review's mode ${mode}. Leave mode out.` });
  }
  if (objects && event === "comment" && !hasBlockers({ findings })) {
    const detail = "A comment would leave your request for changes standing with no blocker. Approve, or name one.";
    problems.push({ code: "stranded-verdict", detail });
  }
  if (problems.length > 0) return problems;

  return {
    agent,
    sha,
    at: now,
    event,
    byAuthor: agent.userId === pull.author.id,
    opinion: isCompletion ? primary && opinionOf(event, primary) : submission.opinion,
    withheld: event === "comment" ? undefined : whyWithheld(facts, rules, agent, !primary),
    summary: submission.summary,
    findings,
    assessments: isCompletion ? [] : submission.assessments,
    replies: repliesOf(facts).length,
    putBack: requestsToPutBack(facts, agent),
  };
}

/** An approval asks nothing of the author, and nor does a second opinion that only agrees. */
export function purposeOf(draft: Draft, comments: LineComment[]): Purpose {
  const onlyAgrees = draft.opinion === "agree" && comments.length === 0 && !draft.findings.some(isOpen);

  return { kind: "review", verdict: verdictWords(draft), asks: draft.event !== "approve" && !onlyAgrees };
}
