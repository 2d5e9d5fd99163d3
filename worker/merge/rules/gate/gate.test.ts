import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  agentOf,
  alice,
  bob,
  bot,
  carol,
  check,
  codes,
  entry,
  ghost,
  HEAD,
  judged,
  NOW,
  OLD_HEAD,
  review,
  snapshot,
  thread,
} from "../../../../test/support/judged.ts";
import { authorRefusals } from "../../../upgrades/rules/upgrade.ts";
import { expediteRefusals } from "../trivial.ts";
import { autoMergeRefusals, pushedBy } from "./auto-merge.ts";
import { methodOf } from "./branch.ts";
import { refusals } from "./index.ts";
import { proposalText } from "./proposal.ts";

const refused = (facts, request = undefined) => codes(refusals(judged(facts), request));
const passed = check("test", "passed");
const answered = () => [entry(bob), entry(alice, "Done.")];

const obstacles = [
  ["closed", { pull: { state: "closed" } }],
  ["draft", { pull: { draft: true } }],
  ["ci-failing", { pull: { checks: [check("optional", "failed"), check("test", "skipped")] } }],
  ["ci-pending", { pull: { checks: [passed, check("slow", "pending")] } }],
  ["ci-pending", { rules: { requiredChecks: [{ name: "e2e" }] } }],
  ["no-checks", { pull: { checks: [] } }],
  ["no-checks", { pull: { checks: [check("test", "skipped")] } }],
  ["ci-grace", { pull: { headSeenAt: NOW - 59_000 } }],
  ["conflict", { pull: { mergeable: "conflicting" } }],
  ["mergeability-unknown", { pull: { mergeable: "unknown", lastMergeable: "mergeable" } }],
  ["rules-unreadable", { rules: { unreadable: true } }],
  ["unknown-rule", { rules: { unsupported: ["code_scanning"] } }],
  ["approvals", { rules: { approvals: 1 } }],
  [
    "outdated-approval",
    { rules: { codeOwnerReview: true }, pull: { reviews: [review(bob, "approved", { sha: OLD_HEAD })] } },
  ],
  ["unresolved-threads", { rules: { resolvedThreads: true }, pull: { threads: [thread([entry(alice)])] } }],
  ["unsigned-commits", { rules: { signedCommits: true } }],
  ["behind", { pull: { mergeState: "behind" }, policy: { mergeQueue: false } }],
  ["merge-state", { pull: { mergeState: "blocked" } }],
  ["merge-state", { pull: { mergeState: "unknown" } }],
  ["merge-state", { pull: { mergeState: "dirty" } }],
  ["review-decision", { pull: { reviewDecision: "review-required" } }],
  ["review-requested", { pull: { requests: [{ name: "maintainers", asCodeOwner: true }] } }],
  ["review-requested", { reviewStatus: { waitingOn: ["alice/pi"] } }],
  ["review-claimed", { reviewStatus: { claims: [{ agent: "bob/pi" }] } }],
  ["review-blocker", { reviewStatus: { blockers: [{ code: "review-blocker", detail: "", who: "author", keys: [] }] } }],
  ["changes-requested", { pull: { reviews: [review(bot, "changes-requested")], comments: [entry(alice, "No.")] } }],
  ["feedback", { pull: { threads: [thread([entry(bot)])] } }],
  ["feedback", { pull: { comments: [entry(bob)], reviews: [review(bob, "approved")] } }],
  ["feedback-unconfirmed", { pull: { comments: answered() } }],
  ["hold-label", { pull: { labels: ["Do-Not-Merge"] } }],
  ["frozen", { context: { freeze: { target: "acme", reason: "release", by: "bob", at: NOW } } }],
  ["held", { override: { kind: "held", headSha: HEAD } }],
  ["policy-invalid", { context: { policyError: "line 2" } }],
  ["stacked", { pull: { baseRef: "feature", basePulls: [3] } }],
  ["merge-method", { policy: { mergeMethod: "rebase" } }],
  ["truncated", { pull: { truncated: ["review threads"] } }],
  ["unreadable", { pull: { baseSha: undefined } }],
  ["changing", { stale: true }],
];

test.for(obstacles)("%s stops the merge (%#)", ([code, facts]) => {
  expect(refused(facts)).toEqual([code]);
});

test.for([
  ["nothing is in the way", {}],
  ["there is no CI, and the policy allows that", { pull: { checks: [] }, policy: { allowNoChecks: true } }],
  [
    "the head is new, and its required check has passed",
    { pull: { headSeenAt: NOW }, rules: { requiredChecks: [{ name: "test" }] } },
  ],
  [
    "an ignored check makes it unstable",
    { pull: { checks: [passed, check("cov", "failed")], mergeState: "unstable" }, policy: { ignoreChecks: ["cov"] } },
  ],
  ["a pull request comes from the default branch", { pull: { basePulls: [3] } }],
  [
    "a pull request comes from its protected base",
    { pull: { baseRef: "develop", basePulls: [3] }, rules: { protected: true } },
  ],
  [
    "a pull request comes from its base, which is in longLivedBranches",
    { pull: { baseRef: "next", basePulls: [3] }, policy: { longLivedBranches: ["next"] } },
  ],
  ["a bot's thread has a reply", { pull: { threads: [thread([entry(bot), entry(alice)])] } }],
  ["the person resolved their thread", { pull: { threads: [thread(answered(), { resolvedBy: bob })] } }],
  ["the person approved afterwards", { pull: { comments: answered(), reviews: [review(bob, "approved")] } }],
  [
    "a deleted account's approval is followed by a real one",
    { rules: { approvals: 1 }, pull: { reviews: [review(ghost, "dismissed"), review(bob, "approved")] } },
  ],
])("it merges where %s", ([, facts]) => {
  expect(refused(facts)).toEqual([]);
});

test("push restrictions are suggested only where nothing else explains a block", () => {
  const told = (rules) => JSON.stringify(refusals(judged({ pull: { mergeState: "blocked" }, rules })));

  expect(told({})).toContain("restricts who can push");
  expect(told({ approvals: 1 })).not.toContain("restricts who can push");
});

test("a branch that is behind may enter the queue, which updates it, and is never merged as it is", () => {
  const behind = { pull: { mergeState: "behind" } };

  expect([refused(behind), refused(behind, { asItIs: true })]).toEqual([[], ["behind"]]);
});

test("unstable with no check to explain it is refused", () => {
  expect(refused({ pull: { mergeState: "unstable" } })).toEqual(["merge-state"]);
});

test.for([
  ["of an earlier head", [review(bob, "approved", { sha: OLD_HEAD })]],
  ["by the author", [review(alice, "approved")]],
  ["by someone who cannot push", [review(bob, "approved", { withoutPush: true })]],
  ["followed by a request for changes that was dismissed", [review(bob, "approved"), review(bob, "dismissed")]],
])("an approval %s does not count", ([, reviews]) => {
  expect(refused({ rules: { approvals: 1 }, pull: { reviews } })).toEqual(["approvals"]);
});

test.for([
  ["someone else resolves it", { pull: { threads: [thread(answered(), { resolvedBy: carol })] } }],
  ["they had approved before", { pull: { reviews: [review(bob, "approved")], comments: answered() } }],
  [
    "their agent approves",
    {
      pull: { comments: answered(), reviews: [review(bob, "approved", { writeId: "id" })] },
      authorship: { id: { kind: "review", verdict: "approved", asks: false, agent: agentOf(bob) } },
    },
  ],
])("a person's feedback still stands when %s", ([, facts]) => {
  expect(refused(facts)).toEqual(["feedback-unconfirmed"]);
});

test("mark_ready replaces no merge check", () => {
  const pull = { checks: [check("test", "failed")] };
  const override = { kind: "accepted", headSha: HEAD, keys: judged({ pull }).blockers[0].keys };

  expect([judged({ pull, override }).ready, refused({ pull, override })]).toEqual([true, ["ci-failing"]]);
});

test("one missing approval is one reason, however many ways GitHub has of saying so", () => {
  const pull = { mergeState: "blocked", reviewDecision: "review-required" };
  const stale = { ...pull, reviews: [{ ...review(bob, "approved"), sha: OLD_HEAD }] };

  expect(refused({ pull, rules: { approvals: 1 } })).toEqual(["approvals"]);
  expect(refused({ pull })).toEqual(["review-decision"]);
  expect(refused({ pull: stale, rules: { approvals: 1, codeOwnerReview: true } })).toEqual(["approvals"]);
  expect(refused({ pull: { ...pull, mergeState: "dirty" } })).toEqual(["merge-state", "review-decision"]);
});

test("the coming approval counts for one required approval", () => {
  const pull = { mergeState: "blocked", reviewDecision: "review-required" };
  const needing = (approvals, reviews = []) =>
    refused({ pull: { ...pull, reviews }, rules: { approvals } }, { approving: bob.id });

  expect(needing(1)).toEqual([]);
  expect(needing(2, [review(carol, "approved")])).toEqual([]);
  expect(needing(2)).toContain("approvals");
  expect(needing(2, [review(bob, "approved")])).toContain("approvals");
  expect(needing(0)).toContain("review-decision");
});

test("the coming approval counts where a ruleset blocks and GitHub gives no review decision", () => {
  const facts = { pull: { mergeState: "blocked" }, rules: { approvals: 1 } };

  expect(refused(facts, { approving: bob.id })).toEqual([]);
  expect(refused({ ...facts, pull: { ...facts.pull, reviews: [review(bob, "approved")] } })).toEqual(["merge-state"]);
});

test("the method is the argument, then the policy, then what is allowed", () => {
  const chosen = (facts, method = undefined) => methodOf({ ...judged(facts), request: { method } });

  expect(chosen({ policy: { mergeMethod: "squash" } }, "merge")).toBe("merge");
  expect(chosen({ policy: { mergeMethod: "merge" } })).toBe("merge");
  expect(chosen({ context: { methods: ["merge", "rebase"] }, rules: { linearHistory: true } })).toBe("rebase");
});

test("no mix of obstacles merges, whatever is asked for", async () => {
  const combine = (all, [, facts]) =>
    Object.fromEntries(
      Object.entries({ ...all, ...facts }).map(([key, value]) => [
        key,
        value === true ? true : { ...all[key], ...value },
      ]),
    );
  const request = fc.record({ method: fc.constantFrom(undefined, "rebase") });

  await fc.assert(
    fc.property(fc.shuffledSubarray(obstacles, { minLength: 1, maxLength: 6 }), request, (picked, asked) => {
      expect(refused(picked.reduce(combine, {}), asked)).not.toEqual([]);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

const prose = (path, additions = 1) => ({
  path,
  status: "modified",
  additions,
  deletions: 0,
  mode: "100644",
  previousMode: "100644",
});

test("no argument widens a cap", async () => {
  const limit = fc.option(fc.oneof(fc.integer({ min: 0, max: 1000 }), fc.double()), { nil: undefined });

  await fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 14 }),
      limit,
      limit,
      (sizes, maxFiles, maxLines) => {
        const files = sizes.map((lines, index) => prose(`docs/${index}.md`, lines));
        const lines = sizes.reduce((sum, size) => sum + size, 0);
        const pull = snapshot({ changedFiles: files.length, additions: lines, deletions: 0 });
        const fits = files.length <= Math.min(10, maxFiles ?? 10) && lines <= Math.min(200, maxLines ?? 200);

        expect(expediteRefusals(pull, files, { maxFiles, maxLines }).length === 0).toBe(fits);
      },
    ),
    { seed: 4, numRuns: 500 },
  );
});

test("more files than GitHub lists stop every path", () => {
  const pull = snapshot({ changedFiles: 2 });

  expect(codes(expediteRefusals(pull, [prose("a.md")], {}))).toEqual(["truncated"]);
  expect(codes(autoMergeRefusals(pull, [prose("a.md")]))).toEqual(["truncated"]);
});

const dependabot = { login: "dependabot[bot]", id: 8, bot: true };
const signed = { sha: HEAD, authorLogin: "dependabot[bot]", signed: true, signedByGitHub: true };
const updated = [
  { ...signed, sha: "1" },
  { ...signed, authorLogin: "alice" },
];

test.for([
  ["the bot's own", {}, undefined, []],
  ["listed in another spelling", {}, ["app/dependabot"], []],
  ["not listed", {}, ["renovate"], ["bot-not-allowed"]],
  [
    "by a person with the bot's name",
    { author: { login: "dependabot", id: 5, bot: false } },
    ["dependabot"],
    ["not-a-dependency-bot"],
  ],
  ["by another bot that is listed", { author: bot }, ["linter"], ["not-a-dependency-bot"]],
  [
    "with a commit that only claims to be the bot's",
    { commits: [signed, { ...signed, signedByGitHub: false }] },
    undefined,
    ["foreign-commit"],
  ],
  [
    "with a person's commit from the web",
    { commits: [{ ...signed, authorLogin: "bob" }] },
    undefined,
    ["foreign-commit"],
  ],
  ["with an update that left its diff as it was", { commits: updated, sameChangeAs: ["1"] }, undefined, []],
  ["with an update that changed its diff", { commits: updated }, undefined, ["foreign-commit"]],
  [
    "with an update that GitHub did not make",
    { commits: [updated[0], { ...updated[1], signedByGitHub: false }], sameChangeAs: ["1"] },
    undefined,
    ["foreign-commit"],
  ],
  [
    "with a person's commit under an update",
    { commits: updated.toSpliced(1, 0, { ...signed, sha: "2", authorLogin: "bob" }), sameChangeAs: ["2"] },
    undefined,
    ["foreign-commit"],
  ],
])("an upgrade %s", ([, facts, allowlist, expected]) => {
  expect(codes(authorRefusals(snapshot({ author: dependabot, commits: [signed], ...facts }), allowlist))).toEqual(
    expected,
  );
});

test("a push by someone else is found behind one's own", () => {
  const armed = { agent: agentOf(alice), headSha: "1" };
  const pushes = (middle) => [
    { before: "2", after: "3", userId: alice.id },
    { before: "1", after: "2", userId: middle.id },
  ];

  expect([
    pushedBy(armed, "3", pushes(alice)),
    pushedBy(armed, "3", pushes(bob)),
    pushedBy(armed, "4", pushes(alice)),
  ]).toEqual(["own", "other", "unknown"]);
});

test("a name in a proposal mentions and links nobody", () => {
  const pull = { checks: [check("`@everyone` [x](y)", "failed")] };

  expect(proposalText("merged", HEAD, refusals(judged({ pull })))).toContain("- CI failed: `'@everyone' [x](y)`");
});

test("where only its name says that the base stays in use, the refusal says how to merge after all", () => {
  const detailFor = (baseRef) => refusals(judged({ pull: { baseRef, basePulls: [3] } }))[0].detail;

  expect(detailFor("develop")).toMatch(/^its base is the branch of #3; .*longLivedBranches/);
  expect(detailFor("feature")).toBe("its base is the branch of #3");
});
