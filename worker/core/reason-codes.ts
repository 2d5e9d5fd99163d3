import type { ProblemKind } from "./problem.ts";

// Every code that a `Reason` can have. Programs match on these, so none is ever renamed.
// A code that several features give is listed under the first.

type Readiness =
  | "agent-reviews"
  | "approval-lost"
  | "base-ended"
  | "ci-failing"
  | "ci-pending"
  | "closed"
  | "comparing"
  | "conflict"
  | "draft"
  | "feedback"
  | "held"
  | "mergeability-unknown"
  | "merged"
  | "needs-rebase"
  | "other-head"
  | "queue-failed"
  | "restacking"
  | "review-blocker"
  | "review-claimed"
  | "review-requested"
  | "review-rounds-spent"
  | "rules-unknown"
  | "truncated"
  | "unconfirmed";

type Monitor = "bot-command" | "not-monitoring" | "not-told" | "persons-thread";

type Review =
  | "already-reviewed"
  | "approves-blocker"
  | "assessment-missing"
  | "bot-authored"
  | "cannot-block"
  | "duplicate-assessment"
  | "duplicate-finding"
  | "head-moved"
  | "incomplete-finding"
  | "late-blocker"
  | "no-blocker"
  | "no-claim"
  | "not-author"
  | "other-sha"
  | "reopened-risk"
  | "self-review-required"
  | "self-reviewed"
  | "status-missing"
  | "stranded-verdict"
  | "too-many-claims"
  | "too-many-findings"
  | "unknown-finding"
  | "wrong-mode";

type MergeCheck =
  | "approvals"
  | "behind"
  | "changes-requested"
  | "changing"
  | "ci-grace"
  | "feedback-unconfirmed"
  | "frozen"
  | "hold-label"
  | "hold-title"
  | "human-approval"
  | "merge-method"
  | "merge-state"
  | "no-checks"
  | "outdated-approval"
  | "policy-invalid"
  | "review-decision"
  | "rules-unreadable"
  | "stacked"
  | "unknown-rule"
  | "unreadable"
  | "unresolved-threads"
  | "unsigned-commits";

type Merging =
  | "already-armed"
  | "auto-merge-off"
  | "contains-dropped"
  | "contains-held"
  | "disarmed"
  | "gate-check"
  | "merge-sent"
  | "rebase-requested"
  | "update-pending"
  | "withdrawn"
  | `github-${ProblemKind}`;

type MergeQueue =
  | "base-failing"
  | "batch"
  | "batch-ci-missing"
  | "batch-ci-overdue"
  | "batch-ci-skipped"
  | "batch-refused"
  | "queue-failing"
  | "queue-paused"
  | "queue-removed";

type TrivialChange =
  "file-mode" | "guarded-path" | "no-changes" | "not-trivial" | "too-many-files" | "too-many-lines" | "uncounted";

type Upgrade =
  | "actions-off"
  | "alerts-unreadable"
  | "approval-dismissed"
  | "bot-not-allowed"
  | "changed-checksum"
  | "changed-source"
  | "digest-only"
  | "downgrade"
  | "foreign-commit"
  | "lockfile-changed"
  | "lockfile-only"
  | "major"
  | "manifest-changed"
  | "new-script"
  | "new-security-alert"
  | "new-source"
  | "no-upgrade"
  | "not-a-dependency-bot"
  | "not-an-edit"
  | "other-files"
  | "policy-changed"
  | "pre-release"
  | "security-alert"
  | "step-not-allowed"
  | "too-large"
  | "unknown-step"
  | "zero-minor";

type HumanReview = "empty";

type Toolsets =
  | "awaiting-approval"
  | "base"
  | "close"
  | "duplicate"
  | "label-name"
  | "not-failed"
  | "other-base"
  | "ready-label"
  | "reopen"
  | "review-request";

export type ReasonCode =
  Readiness | Monitor | Review | MergeCheck | Merging | MergeQueue | TrivialChange | Upgrade | HumanReview | Toolsets;
