/** `lists` marks a call that names no repository: it is answered, and leaves out what the caller may not see. */
export type ToolRow = [scope: "read" | "write" | "merge", input: Record<string, unknown>, lists?: "lists"];

const SHA = "0123456789abcdef0123456789abcdef01234567";
const TEXT = "Long enough to count as an explanation.";

/** By "tool" or "tool action". What follows a comma tells apart further rows for the same one. */
export function toolRows(repo: string): Record<string, ToolRow> {
  const pull = { repo, pr: 1 };
  const issue = { repo, issue: 1 };
  const run = { repo, run: 1 };
  const review = { ...pull, reviewedSha: SHA };
  const followup = { title: TEXT, problem: TEXT, rationale: TEXT, acceptanceCriteria: [TEXT], findingIds: ["a"] };

  return {
    pr_status: ["read", pull],
    "pr_status, by a name": ["read", { pr: `${repo}#1` }],
    pr_brief: ["read", pull],
    pr_list: ["read", { repo }],
    "pr_list, for all": ["read", {}, "lists"],
    pr_wait: ["read", pull],
    "pr_wait, for all": ["read", { cursor: 0, timeoutSeconds: 0 }, "lists"],
    "pr_monitor start": ["write", pull],
    "pr_monitor start, to merge": ["merge", { ...pull, autoMerge: true }],
    "pr_monitor stop": ["write", pull],
    "pr_monitor flush": ["write", pull],
    "pr_monitor status": ["read", pull],
    "pr_monitor status, for all": ["read", { pr: "all" }, "lists"],
    "pr_monitor feedback": ["read", pull],
    "pr_monitor reply": ["write", { ...pull, body: TEXT }],
    "pr_monitor rerun": ["write", pull],
    "pr_monitor mark_ready": ["write", pull],
    "pr_monitor unmark_ready": ["write", pull],

    labels_bootstrap: ["write", { repo }],
    pr_request_review: ["write", pull],
    pr_self_review: ["write", { ...review, whatChanged: TEXT, howVerified: TEXT, whyReady: TEXT }],
    pr_create_followup: ["write", { ...review, ...followup }],
    pr_watch: ["read", pull],
    review_create: ["write", pull],
    review_list: ["read", { repo }],
    "review_list, for all": ["read", { reviewer: "bob" }, "lists"],
    review_claim: ["write", pull],
    review_complete: ["write", { ...review, summary: TEXT, event: "approve" }],
    review_enrich: ["write", { ...review, summary: TEXT, verdict: "agree" }],

    pr_stabilize: ["write", pull],
    pr_expedite: ["write", pull],
    "pr_expedite, auto": ["merge", { ...pull, autonomy: "auto" }],
    pr_approve_dep_upgrade: ["write", pull],
    "pr_approve_dep_upgrade, auto": ["merge", { ...pull, autonomy: "auto" }],
    "upgrade_order start": ["merge", { repo }],
    "upgrade_order stop": ["write", { repo }],
    "upgrade_order status": ["read", { repo }],

    open_code: ["read", { repo, path: "README.md" }],
    open_code_diff: ["read", pull],
    open_code_diff_story: ["read", { ...pull, steps: [{ text: TEXT, files: ["a.txt"] }] }],
    submit_pr_review: ["write", { ...pull, commitId: SHA, verdict: "approve" }],

    "github_issue query": ["read", { repo }],
    "github_issue get": ["read", issue],
    "github_issue comments": ["read", issue],
    "github_issue create": ["write", { repo, title: TEXT }],
    "github_issue comment": ["write", { ...issue, body: TEXT }],
    "github_issue edit": ["write", { ...issue, title: TEXT }],
    "github_issue create_branch": ["write", issue],

    "github_pull query": ["read", { repo }],
    "github_pull get": ["read", pull],
    "github_pull comments": ["read", pull],
    "github_pull threads": ["read", pull],
    "github_pull diff": ["read", pull],
    "github_pull file": ["read", { ...pull, path: "README.md" }],
    "github_pull checks": ["read", pull],
    "github_pull create": ["write", { repo, head: "topic", title: TEXT }],
    "github_pull edit": ["write", { ...pull, title: TEXT }],
    "github_pull comment": ["write", { ...pull, body: TEXT }],
    "github_pull reply": ["write", { ...pull, thread: "conversation", body: TEXT }],
    "github_pull resolve": ["write", { ...pull, thread: 1 }],
    "github_pull close": ["write", pull],
    "github_pull approve": ["write", pull],
    "github_pull request_changes": ["write", { ...pull, body: TEXT }],
    "github_pull merge": ["merge", pull],

    "github_build query": ["read", { repo }],
    "github_build get": ["read", run],
    "github_build log": ["read", pull],
    "github_build problems": ["read", pull],
    "github_build tests": ["read", pull],
    "github_build changes_since_success": ["read", run],
    "github_build check_spec": ["read", { repo, content: "on: push" }],
    "github_build rerun": ["write", run],
    "github_build run": ["write", { repo, workflow: "ci.yml" }],
    "github_build cancel": ["write", run],

    "github_watch start": ["write", pull],
    "github_watch list": ["read", { repo }],
    "github_watch stop": ["write", { watchId: "watch-x" }, "lists"],
  };
}
