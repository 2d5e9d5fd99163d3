import { type Agent, agentName, sameAgent } from "../../core/agent.ts";
import type { Role } from "../../core/evaluation.ts";
import { nonEmpty } from "../../core/lists.ts";
import { clip } from "../../core/paging.ts";
import type { Entry } from "../../core/snapshot.ts";
import { SECOND } from "../../core/time.ts";
import { toAssess } from "./draft.ts";
import { type Finding, isAcceptedRisk, isGone } from "./finding.ts";
import type { ReviewFacts, Verdict } from "./records.ts";
import {
  historyOf,
  type Mode,
  modeFor,
  owedStatus,
  type PastReview,
  type Position,
  positionsByFinding,
  primaryAt,
  repliesOf,
  stands,
  threadsOfFinding,
} from "./rounds.ts";

const REVIEWS_SHOWN = 12;
const REPLIES_SHOWN = 30;
const REPLY_LENGTH = 1500;

type Words = "title" | "path" | "evidence" | "remediation" | "reopenedBecause";

/** What a review's task says of the rounds before it. */
export interface ReviewHistory {
  mode: Mode;
  /** The ids that this review must give a status in `findings`. */
  needsStatus: string[];
  /** The ids that this second opinion must confirm or refute. */
  needsAssessment: string[];
  reviews: (Pick<PastReview, "by" | "url" | "primary" | "event" | "opinion" | "dismissed"> & {
    round: number;
    sha: string;
    untrusted: Pick<PastReview, "summary" | "assessments">;
  })[];
  omittedReviews?: number;
  findings: (Partial<Omit<Finding, Words>> & {
    by?: string;
    dismissed?: boolean;
    untrusted: Partial<Pick<Finding, Words>> & { replies?: string[] };
  })[];
  /** The author's last replies. */
  replies: { url?: string; path?: string; startLine?: number; line?: number; untrusted: { body: string } }[];
}

function shownFinding(
  { finding, verdict }: Position,
  replies: Entry[],
  isKnown: boolean,
): ReviewHistory["findings"][number] {
  const { title, path, evidence, remediation, reopenedBecause, ...facts } = finding;
  const words = isGone(finding) || isKnown ? { title, path } : { title, path, evidence, remediation, reopenedBecause };
  const untrusted = { ...words, replies: nonEmpty(replies.map(({ body }) => body)) };

  const { id, status, blocking, line } = facts;
  const about = isKnown ? { id, status, blocking, line } : { ...facts, by: agentName(verdict.agent) };
  return { ...about, dismissed: verdict.dismissed, untrusted };
}

/** With `known`, the caller's own last verdict, only what has come since and what is still open. */
export function historyFor(facts: ReviewFacts, agent: Agent, role: Role, known?: Verdict): ReviewHistory {
  const { records, pull, policy } = facts;
  const primary = primaryAt(records, pull.headSha);

  const reviews = historyOf(records).flatMap(({ round, sha, reviews }) =>
    reviews
      .filter(({ url, at }) => !known || (at > known.claimedAt && url !== known.url))
      .map(({ by, url, primary, event, opinion, dismissed, summary, assessments }) => {
        return { round, sha, by, url, primary, event, opinion, dismissed, untrusted: { summary, assessments } };
      }),
  );

  const replies = repliesOf(facts)
    .filter(({ createdAt }) => !known || createdAt + SECOND > known.claimedAt)
    .slice(-REPLIES_SHOWN)
    .map((reply) => ({
      ...reply,
      body: clip(reply.body.replace(policy.ignoreCommentTag, "").trim(), REPLY_LENGTH),
      thread: pull.threads.find(({ comments }) => comments.includes(reply)),
    }));
  const repliesTo = ({ finding }: Position): typeof replies => {
    const threads = threadsOfFinding(pull, records, finding.id);
    return replies.filter(({ thread }) => thread && threads.includes(thread));
  };

  const isLater = ({ id, at }: Verdict): boolean => !known || (at > known.claimedAt && id !== known.id);
  const positions = [...positionsByFinding(records).values()]
    .flat()
    .filter((position) => stands(position) || isAcceptedRisk(position.finding) || isLater(position.verdict));
  const placed = new Set(known ? positions.flatMap(repliesTo) : []);

  return {
    mode: modeFor(records, agent, pull.headSha),
    needsStatus: owedStatus(records, agent, pull.headSha, role === "anchor"),
    needsAssessment: sameAgent(primary?.agent, agent) ? [] : toAssess(primary),
    reviews: reviews.slice(-REVIEWS_SHOWN),
    omittedReviews: Math.max(0, reviews.length - REVIEWS_SHOWN) || undefined,
    findings: positions.map((position) =>
      shownFinding(position, repliesTo(position), position.verdict.id === known?.id),
    ),
    replies: replies
      .filter((reply) => !placed.has(reply))
      .map(({ url, thread, body }) => ({
        url: known ? undefined : url,
        path: thread?.path,
        startLine: thread?.startLine,
        line: thread?.line,
        untrusted: { body },
      })),
  };
}
