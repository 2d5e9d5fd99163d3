import type { Protection, RulesetInput } from "../model/rule-inputs.ts";
import type { Saved } from "./table.ts";

export const roles = ["none", "read", "triage", "write", "maintain", "admin"] as const;
export const mergeMethods = ["merge", "squash", "rebase"] as const;
export type Role = (typeof roles)[number];
export type MergeMethod = (typeof mergeMethods)[number];
export type Permissions = Record<string, "read" | "write">;
type Dated = { createdAt: string; updatedAt: string };
type Written = Dated & { author: string; body: string; editedAt?: string };

export type Settings = Saved<{ webhookSecret: string; clockOffsetMs: number }>;

export type Account = Saved<{
  login: string;
  type: "User" | "Bot" | "Organization";
  createdAt: string;
  members: Record<string, "admin" | "member">;
  hasIpAllowList?: boolean;
  /** Its IP allow list lacks the Worker's address. */
  shutsOutWorker?: boolean;
  /** Those whose tokens its single sign-on has not authorised. */
  withoutSso?: string[];
  freePlan?: boolean;
  deleted?: boolean;
}>;

export type Team = Saved<{ org: string; slug: string; members: string[] }>;

export type App = Saved<{
  slug: string;
  name: string;
  owner: string;
  public: boolean;
  privateKey: string;
  clientId: string;
  clientSecret: string;
  callbackUrls: string[];
  setupUrl?: string;
  permissions: Permissions;
  events: string[];
  createdAt: string;
}>;

export type Installation = Saved<{
  appId: number;
  account: string;
  /** Absent when it covers all the account's repositories. */
  repoIds?: number[];
  suspended?: { at: string; by: string };
  createdAt: string;
}>;

export type Token = Saved<{
  secret: string;
  login: string;
  appId?: number;
  installationId?: number;
  repoIds?: number[];
  permissions?: Permissions;
  /** Of a classic token. Without any, it has them all. */
  scopes?: string[];
  expiresAt?: number;
  refresh?: { secret: string; expiresAt: number };
}>;

/** A single-use code from the OAuth flow (for a login) or the manifest flow. */
export type Code = Saved<{ secret: string; appId: number; expiresAt: number; login?: string; challenge?: string }>;

export type Hook = Saved<{
  scope: `${"app" | "org" | "repo"}:${number}`;
  url?: string;
  secret?: string;
  contentType: "json" | "form";
  events: string[];
  active: boolean;
  createdAt: string;
}>;

export type Repo = Saved<
  Dated & {
    owner: string;
    name: string;
    formerNames: string[];
    description: string | null;
    private: boolean;
    archived: boolean;
    defaultBranch: string;
    methods: Record<MergeMethod, boolean>;
    deleteBranchOnMerge: boolean;
    alertsEnabled: boolean;
    collaborators: Record<string, Role>;
    parentId?: number;
  }
>;

export type Activity = Saved<{
  repoId: number;
  ref: string;
  before: string;
  after: string;
  type: "push" | "force_push" | "branch_creation" | "branch_deletion" | "pr_merge";
  actor: string;
  at: string;
}>;

export type Label = Saved<{ repoId: number; name: string; color: string; description: string | null }>;
export type Milestone = Saved<{ repoId: number; number: number; title: string; author: string; createdAt: string }>;
export type ReviewRequest = { kind: "user" | "team"; name: string; asCodeOwner: boolean };

type Ticket = Written & {
  repoId: number;
  number: number;
  title: string;
  closedAt?: string;
  stateReason?: string;
  labelIds: number[];
  assignees: string[];
  milestoneId?: number;
};

export type PullFields = {
  kind: "pull";
  draft: boolean;
  headRepoId: number;
  headRef: string;
  headSha: string;
  baseRef: string;
  /** As on GitHub, this follows the base branch only when the pull request itself changes. */
  baseSha: string;
  lastPusher: string;
  /** Where updates from the base have left the diff as it was: the heads that share it, oldest first. */
  sameDiff?: string[];
  requests: ReviewRequest[];
  /** The code owners of the changed files: one of each group can approve for it. */
  owners?: Pick<ReviewRequest, "kind" | "name">[][];
  merge?: { sha: string; by: string };
};

export type IssueFields = Ticket & ({ kind: "issue" } | PullFields);
export type Issue = Saved<IssueFields>;
export type Pull = Saved<Ticket & PullFields>;
export type Comment = Saved<Written & { issueId: number }>;
export type Reaction = Saved<{ subjectId: number; author: string; content: string; createdAt: string }>;

export type Review = Saved<
  Written & {
    pullId: number;
    sha: string;
    state: "PENDING" | "COMMENTED" | "APPROVED" | "CHANGES_REQUESTED" | "DISMISSED";
    submittedAt?: string;
  }
>;

export type Place = {
  path: string;
  line: number | null;
  startLine: number | null;
  side: "LEFT" | "RIGHT";
  hunk: string;
};

/** A thread is its first comment. */
export type ReviewComment = Saved<
  Written & { pullId: number; reviewId: number; sha: string; place: Place; replyTo?: number; resolvedBy?: string }
>;

export type Happening =
  | { type: "LabeledEvent" | "UnlabeledEvent"; label: Label }
  | { type: "ReviewRequestedEvent" | "ReviewRequestRemovedEvent"; request: ReviewRequest }
  | { type: "ReviewDismissedEvent"; reviewId: number; previousState: Review["state"]; message: string | null }
  | { type: "HeadRefForcePushedEvent"; before: string; after: string }
  | { type: "BaseRefForcePushedEvent"; ref: string; before: string; after: string }
  | { type: "BaseRefChangedEvent"; from: string; to: string }
  | { type: "RemovedFromMergeQueueEvent"; reason: string }
  | { type: "AddedToMergeQueueEvent" | "ReadyForReviewEvent" | "ConvertToDraftEvent" }
  | { type: "ClosedEvent" | "ReopenedEvent" | "MergedEvent" };
export type TimelineItem = Saved<{ issueId: number; actor: string; createdAt: string; what: Happening }>;

type OnCommit = { repoId: number; sha: string };
export type Progress = { status: string; conclusion: string | null };
export type Step = Progress & { name: string; startedAt: string; completedAt: string | null };
export type Status = Saved<
  OnCommit & {
    context: string;
    state: "error" | "failure" | "pending" | "success";
    description: string | null;
    targetUrl: string | null;
    author: string;
    createdAt: string;
  }
>;

export type Annotation = {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "notice" | "warning" | "failure";
  message: string;
  title?: string;
  raw_details?: string;
};

export type CheckSuite = Saved<OnCommit & Progress & Dated & { appId: number; branch: string | null }>;
export type CheckRun = Saved<
  OnCommit &
    Progress & {
      suiteId: number;
      name: string;
      detailsUrl: string | null;
      externalId: string;
      startedAt: string;
      completedAt: string | null;
      output: { title: string | null; summary: string | null; text: string | null };
      annotations: Annotation[];
      /** Set on the check run of an Actions job, which shares its id. */
      job?: { attempt: number; steps: Step[] };
      /** Its workflow is being re-run, and its successor has not appeared. */
      withdrawn?: boolean;
    }
>;

export type Workflow = Saved<{ repoId: number; name: string; path: string; createdAt: string }>;
export type WorkflowRun = Saved<{
  suiteId: number;
  workflowId: number;
  number: number;
  attempt: number;
  event: string;
  actor: string;
}>;

export type Ruleset = Saved<Dated & { repoId: number; input: RulesetInput }>;
export type BranchProtection = Saved<{ repoId: number; branch: string; input: Protection }>;
export type QueueEntry = Saved<{
  repoId: number;
  pullId: number;
  by: string;
  enqueuedAt: string;
  group?: { ref: string; sha: string; baseSha: string };
}>;

export type Stack = Saved<{ repoId: number; number: number; baseRef: string; pullIds: number[]; createdAt: string }>;
export type AsyncMerge = Saved<{
  pullId: number;
  uuid: string;
  sha: string;
  method?: MergeMethod;
  action: "default" | "direct_merge" | "merge_queue";
  /** Absent while it is pending. */
  result?: { status: "merged" | "enqueued" | "failed"; message: string; sha?: string };
}>;

export type Alert = Saved<
  Dated & {
    repoId: number;
    number: number;
    state: "open" | "dismissed";
    ecosystem: string;
    package: string;
    manifest: string;
    severity: "low" | "medium" | "high" | "critical";
    vulnerableRange: string;
    patchedVersion: string | null;
    summary: string;
  }
>;
