import { selfReviewTexts } from "../test/review/scene.ts";
import { WORKFLOW } from "../test/toolsets/toolsets.ts";
import { type Scene, UNPROPOSED } from "./scene.ts";

export type Input = Record<string, unknown>;

/** One call. They run in order on one scene, so each finds what those before it left. */
export interface Step {
  tool: string;
  /** Tells apart several calls of one tool. By default, its action. */
  variant?: string;
  by?: "bob" | "carol";
  input: Input;
  /** What its result must hold. */
  gives: RegExp;
  /** The most trips in series that it may take. */
  trips?: number;
}

export function nameOf({ tool, input, variant = input.action?.toString() }: Step): string {
  return `\`${tool}\`${variant ? ` ${variant}` : ""}`;
}

const SENTENCE = "This sentence is long enough to pass for an explanation.";
const status = (...words: string[]): RegExp => new RegExp(`"status": ?"(${words.join("|")})"`);

function monitorSteps({ pull, thread }: Scene): Step[] {
  const act = (action: string, gives: RegExp, input: Input = {}): Step => ({
    tool: "pr_monitor",
    input: { action, ...pull.ref, ...input },
    gives,
  });

  return [
    act("start", status("started")),
    { tool: "pr_status", input: pull.ref, gives: /ci-failing/, trips: 0 },
    { tool: "pr_wait", input: { cursor: 0 }, gives: /monitor started/ },
    act("status", status("monitoring")),
    act("flush", status("flushed")),
    act("feedback", /untrusted/),
    { tool: "pr_brief", input: pull.ref, gives: /AssertionError/ },
    { tool: "pr_list", input: { repo: pull.repo }, gives: /counts/ },
    act("mark_ready", status("ready")),
    act("unmark_ready", status("held")),
    act("reply", status("replied"), { thread, body: SENTENCE }),
  ];
}

/** A review round, with a second opinion and a follow-up after it. */
export function reviewSteps({ pull, path, repo }: Scene): Step[] {
  const pinned = { ...pull.ref, reviewedSha: pull.headSha };
  const finding = {
    id: "F1",
    title: "A name is unclear",
    severity: "low",
    confidence: "high",
    scope: "introduced",
    path,
    line: 1,
  };
  const assessments = [{ findingId: "F1", disposition: "confirm", rationale: SENTENCE }];
  const followUp = {
    title: "Rename the unclear names",
    problem: SENTENCE,
    rationale: SENTENCE,
    acceptanceCriteria: [SENTENCE],
    findingIds: ["F1"],
  };

  return [
    { tool: "pr_stabilize", input: pull.ref, gives: status("up-to-date") },
    { tool: "pr_self_review", input: { ...pinned, ...selfReviewTexts }, gives: status("recorded") },
    { tool: "pr_expedite", variant: "propose", input: pull.ref, gives: status("proposed"), trips: 2 },
    { tool: "pr_request_review", input: pull.ref, gives: status("requested"), trips: 1 },
    { tool: "review_list", by: "bob", input: { repo: repo.name }, gives: /waitingOn/, trips: 0 },
    { tool: "review_claim", by: "bob", input: pull.ref, gives: /anchor/, trips: 0 },
    {
      tool: "review_complete",
      by: "bob",
      input: { ...pinned, event: "comment", summary: SENTENCE, findings: [finding] },
      gives: status("completed"),
      trips: 2,
    },
    { tool: "pr_watch", by: "bob", input: pull.ref, gives: /action/, trips: 0 },
    { tool: "review_create", input: { ...pull.ref, reviewers: ["carol"] }, gives: /carol/ },
    { tool: "review_claim", variant: "as enricher", by: "carol", input: pull.ref, gives: /enricher/, trips: 0 },
    {
      tool: "review_enrich",
      by: "carol",
      input: { ...pinned, verdict: "agree", summary: SENTENCE, assessments },
      gives: status("enriched"),
      trips: 2,
    },
    { tool: "pr_create_followup", input: { ...pinned, ...followUp }, gives: status("created") },
    { tool: "labels_bootstrap", input: { repo: repo.name }, gives: /created/ },
  ];
}

export const ROUND_LENGTH = 8;

/** The upgrade goes first: once its base has moved, it would wait for a batch. */
export function mergeSteps({ trivial, upgrade }: Scene): Step[] {
  return [
    {
      tool: "pr_approve_dep_upgrade",
      variant: "auto",
      input: { ...upgrade.ref, autonomy: "auto" },
      gives: status("approved-and-merged"),
      trips: 4,
    },
    { tool: "pr_status", variant: "after its base moved", input: trivial.ref, gives: /"ready": ?true/ },
    {
      tool: "pr_expedite",
      variant: "auto",
      input: { ...trivial.ref, autonomy: "auto" },
      gives: status("merged"),
      trips: 2,
    },
  ];
}

function humanSteps({ pull, path }: Scene): Step[] {
  const opened = { gives: /launchId/ };
  const shown = { ...pull.ref, timeoutSeconds: 0 };

  return [
    { tool: "open_code_diff", input: shown, ...opened },
    { tool: "open_code_diff_story", input: shown, ...opened },
    { tool: "open_code", input: { repo: pull.repo, ref: pull.headSha, path, timeoutSeconds: 0 }, ...opened },
    {
      tool: "submit_pr_review",
      by: "bob",
      input: { ...pull.ref, commitId: pull.headSha, verdict: "comment", body: SENTENCE },
      ...opened,
    },
  ];
}

function githubSteps({ repo: { name: repo }, pull, path, thread, issue, failedRun: run, queuedRun }: Scene): Step[] {
  const actions = (tool: string, ...rows: [action: string, input: Input, gives: RegExp, by?: "bob"][]): Step[] =>
    rows.map(([action, input, gives, by]) => ({ tool, input: { action, ...input }, gives, by }));
  const { ref } = pull;

  return [
    ...actions(
      "github_issue",
      ["query", { repo }, /title/],
      ["get", { repo, issue }, /body/],
      ["comment", { repo, issue, body: SENTENCE }, /url/],
      ["comments", { repo, issue }, /explanation/],
      ["create", { repo, title: "A new issue", body: SENTENCE }, /url/],
      ["edit", { repo, issue, title: "A better title" }, /status/],
      ["create_branch", { repo, issue, branch: "for-the-issue", from: pull.branch }, /for-the-issue/],
    ),
    ...actions(
      "github_build",
      ["query", { repo }, /CI/],
      ["get", { repo, run }, /failure/],
      ["log", ref, /AssertionError/],
      ["problems", ref, /./],
      ["tests", ref, /./],
      ["changes_since_success", { repo, run }, /./],
      ["check_spec", { repo, content: WORKFLOW }, /valid/],
      ["run", { repo, workflow: "ci.yml" }, /launchId/],
    ),
    ...actions(
      "github_watch",
      ["start", { repo, run: queuedRun }, /watchId/],
      ["list", { repo }, /watch/],
      ["stop", { watchId: "watch-none" }, /not-watching/],
    ),
    ...actions("github_build", ["cancel", { repo, run: queuedRun }, /status/], ["rerun", { repo, run }, /attempt/]),
    ...actions(
      "github_pull",
      ["query", { repo }, /title/],
      ["get", ref, /headSha/],
      ["comments", ref, /Self-review/],
      ["threads", ref, /path/],
      ["checks", ref, /test/],
      ["diff", ref, /export const/],
      ["file", { ...ref, path }, /export const/],
      ["create", { repo, head: UNPROPOSED, title: "A new pull request" }, /url/],
      ["edit", { ...ref, title: "A better title" }, /status/],
      ["comment", { ...ref, body: "A comment." }, /url/],
      ["reply", { ...ref, thread, body: "A second reply." }, /url/],
      ["resolve", { ...ref, thread }, /resolved|launchId/],
      ["approve", ref, /launchId/, "bob"],
      ["request_changes", { ...ref, body: SENTENCE }, /launchId/, "bob"],
      ["merge", ref, /launchId|refused/],
    ),
    { tool: "pr_monitor", input: { action: "stop", ...ref }, gives: status("stopped") },
    ...actions("github_pull", ["close", ref, /launchId/]),
  ];
}

function orderSteps({ repo }: Scene): Step[] {
  return [
    { tool: "upgrade_order", input: { action: "start", repo: repo.name }, gives: status("standing") },
    { tool: "upgrade_order", input: { action: "stop", repo: repo.name }, gives: status("stopped") },
  ];
}

export function allSteps(scene: Scene): Step[] {
  return [monitorSteps, reviewSteps, mergeSteps, orderSteps, humanSteps, githubSteps].flatMap((steps) => steps(scene));
}
