import { evaluate } from "../../worker/core/evaluation.ts";
import { noteAnswers } from "../../worker/core/feedback.ts";
import { nextSnapshot } from "../../worker/core/next-snapshot.ts";
import { defaultPolicy } from "../../worker/core/policy.ts";

/** Facts for the rules' tests, which start from one mergeable pull request and change one thing. */

export const NOW = Date.parse("2027-01-01T12:00:00Z");
export const HEAD = "a".repeat(40);
export const OLD_HEAD = "b".repeat(40);

export const alice = { login: "alice", id: 1, bot: false };
export const bob = { login: "bob", id: 2, bot: false };
export const carol = { login: "carol", id: 3, bot: false };
export const bot = { login: "linter[bot]", id: 9, bot: true };
export const ghost = { login: "ghost", id: 0, bot: false };

export const agentOf = (actor, name = "claude") => ({ userId: actor.id, login: actor.login, name });
export const codes = (reasons) => reasons.map(({ code }) => code);

let serial = 0;

export const check = (name, state, facts = {}) => ({ kind: "run", id: ++serial, name, state, appId: 1, ...facts });

export function entry(author, body = "Please rename this.", facts = {}) {
  const id = `entry-${++serial}`;
  return { id, restId: String(serial), author, body, url: id, createdAt: NOW - 1_000_000 + serial, ...facts };
}

export const review = (author, state, facts = {}) => entry(author, "", { state, sha: HEAD, ...facts });

export const thread = (comments, facts = {}) => ({
  id: `thread-${++serial}`,
  path: "src/a.ts",
  line: 3,
  side: "RIGHT",
  outdated: false,
  comments,
  ...facts,
});

export function snapshot(facts = {}) {
  const reading = {
    nodeId: "PR_1",
    repo: { id: 1, nodeId: "R_1", ownerId: 1, name: "acme/widgets" },
    number: 7,
    title: "Fix a typo",
    body: "",
    url: "https://github.com/acme/widgets/pull/7",
    author: alice,
    state: "open",
    draft: false,
    createdAt: NOW - 3_600_000,
    updatedAt: NOW - 3_600_000,
    headSha: HEAD,
    headRef: "typo",
    baseRef: "main",
    baseSha: "c".repeat(40),
    basePulls: [],
    endedBasePulls: [],
    mergeable: "mergeable",
    mergeState: "clean",
    hasQueue: false,
    inQueue: false,
    additions: 1,
    deletions: 1,
    changedFiles: 1,
    labels: [],
    commits: [{ sha: facts.headSha ?? HEAD, authorLogin: "alice", signed: false, signedByGitHub: false }],
    checks: [check("test", "passed", { id: 0 })],
    failingOnBase: [],
    requests: [],
    reviews: [],
    comments: [],
    threads: [],
    truncated: [],
    fingerprint: "",
    ...facts,
  };

  return { ...nextSnapshot(undefined, reading, NOW - 120_000), readAt: NOW, ...facts };
}

const noRules = {
  protected: false,
  requiredChecks: [],
  upToDate: false,
  approvals: 0,
  codeOwnerReview: false,
  resolvedThreads: false,
  linearHistory: false,
  signedCommits: false,
  unsupported: [],
  unreadable: false,
};

export function judged({ pull, policy, rules, context, reviewStatus, ...rest } = {}) {
  const whole = { ...defaultPolicy, ...policy };
  const facts = {
    pull: snapshot(pull),
    policy: whole,
    context: {
      policy: whole,
      defaultBranch: "main",
      methods: ["squash", "merge"],
      rules: { ...noRules, ...rules },
      ...context,
    },
    reviewStatus: { blockers: [], waitingOn: [], claims: [], ...reviewStatus },
    authorship: {},
    answers: {},
    monitors: [],
    stale: false,
    now: NOW,
    ...rest,
  };

  return evaluate({ ...facts, answers: noteAnswers(facts) });
}
