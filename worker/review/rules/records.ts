import { z } from "zod";
import { type Agent, agentSchema } from "../../core/agent.ts";
import type { Authorship } from "../../core/authorship.ts";
import type { Policy } from "../../core/policy.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Assessment, Finding } from "./finding.ts";

export const EVENTS = ["approve", "request-changes", "comment"] as const;
export type ReviewEvent = (typeof EVENTS)[number];

export const OPINIONS = ["agree", "disagree", "mixed"] as const;
export type Opinion = (typeof OPINIONS)[number];

/** Any agent of a login, or with `name` one of them. */
export interface Reviewer {
  login: string;
  name?: string;
}

/** A request that was made through our tools. */
export interface Request extends Reviewer {
  by: Agent;
  sha: string;
  at: number;
  /**
   * Set where GitHub cannot hold the request for us, which then stands for as long as the review label does.
   * Any other stands for as long as GitHub shows it.
   */
  keptFor?: number;
  /** The last time that it was made again on the same head. It keeps its place in the queue. */
  repeated?: { by: Agent; at: number };
}

/** A person's or team's request that an agent's review cleared, and that we put back. */
export interface ReturnedRequest {
  name: string;
  /** Absent for a team. */
  userId?: number;
  asCodeOwner: boolean;
  by: Agent;
  /** Absent until GitHub has it again. */
  returnedAt?: number;
}

export interface Claim {
  agent: Agent;
  sha: string;
  at: number;
  expiresAt: number;
  /** Whether, when it last called, another agent was still to write this head's primary review. */
  behindAnchor: boolean;
  /** It was told to sleep until the primary review lands, and does not lapse meanwhile. */
  asleep?: boolean;
}

/** A review that we are about to post. It counts once GitHub shows it. */
export interface Intent {
  /** The hidden id of the write. */
  id: string;
  /** Of the call, so that a repeat is known as one. */
  digest: string;
  agent: Agent;
  sha: string;
  at: number;
  claimedAt: number;
  event: ReviewEvent;
  /** Whether the reviewer shares the author's login. */
  byAuthor: boolean;
  /** Absent from a primary review. */
  opinion?: Opinion;
  /** Why GitHub has it as a comment review, where `event` is more than that. */
  withheld?: string;
  summary: string;
  findings: Finding[];
  assessments: Assessment[];
  /** How many replies the author had written. One more is a dispute. */
  replies: number;
  putBack: ReturnedRequest[];
}

export interface Verdict extends Omit<Intent, "putBack"> {
  url: string;
  dismissed?: boolean;
}

/** A reviewer was called back to a verdict, after a fix or a dispute. */
export interface Recall {
  verdictId: string;
  sha: string;
  at: number;
}

/** An agent was revoked, or lost the right to review here. */
export interface Departure {
  agent: Agent;
  at: number;
  /** Whether its login has no other agent that can review. */
  last: boolean;
}

/** A move of the head that followed a user's `pr_stabilize`. */
export interface BranchUpdate {
  userId: number;
  before: string;
  after: string;
}

/** What we keep of agent review on one pull request. */
export interface ReviewRecords {
  /** Every agent that has self-reviewed any head, the latest last. */
  selfReviewers: Agent[];
  selfReview?: { sha: string; url: string };
  requests: Request[];
  /** Who has been asked on the last head that anyone was asked on. */
  asked?: { sha: string; reviewers: Reviewer[] };
  /** What the last requester had to say to reviewers. */
  note?: string;
  returned: ReturnedRequest[];
  /** In the order of the line. Lapsed ones stay, so that a late review of the same head is not lost. */
  claims: Claim[];
  intents: Intent[];
  verdicts: Verdict[];
  recalls: Recall[];
  departures?: Departure[];
  updates?: BranchUpdate[];
}

export const noRecords: ReviewRecords = {
  selfReviewers: [],
  requests: [],
  returned: [],
  claims: [],
  intents: [],
  verdicts: [],
  recalls: [],
};

/** The 👀 reaction of one login that has a claim. */
export const claimReactionSchema = z.object({
  agent: agentSchema,
  wanted: z.boolean(),
  dueAt: z.number(),
  /** `sent` may or may not be on GitHub. `not-ours` is the person's own reaction, or one that GitHub would not take. */
  state: z.union([z.enum(["unsent", "sent", "not-ours"]), z.object({ id: z.string() })]),
});
export type ClaimReaction = z.infer<typeof claimReactionSchema>;

/** Agents of one user that can no longer review here. `remaining` are the user's agents that still can. */
export const leavingSchema = z.object({
  userId: z.number(),
  names: z.array(z.string()),
  remaining: z.array(z.string()),
});
export type Leaving = z.infer<typeof leavingSchema>;

export interface ReviewFacts {
  records: ReviewRecords;
  pull: Snapshot;
  policy: Policy;
  authorship: Authorship;
  now: number;
}
