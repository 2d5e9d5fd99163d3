import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { blocker } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";
import { manifestWith, openUpgrade } from "../support/upgrade.ts";

/** By pull request's head: the commit that its base moves to, once, while GitHub is making the merge commit. */
const overtakers = vi.hoisted(() => new Map());

vi.mock("../../sandbox/model/merging.ts", async (original) => {
  const merging = await original();

  async function mergePull(world, caller, pull, input) {
    const { moveRef } = await import("../../sandbox/model/pushes.ts");
    const sha = overtakers.get(pull.headSha);
    const merged = merging.mergePull(world, caller, pull, input);

    if (overtakers.delete(pull.headSha)) moveRef(world, "bob", world.repoOf(pull), `refs/heads/${pull.baseRef}`, sha);
    return merged;
  }

  return { ...merging, mergePull };
});

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const agent = await stack.agent("alice");
const codes = ({ reasons }) => reasons.map(({ code }) => code);
const api = (pull, path = "") => `/repos/${pull.repo}/pulls/${pull.number}${path}`;
const isMerged = async (pull) => (await stack.alice.rest(`GET ${api(pull)}`)).merged;
const commentsOn = (pull) => stack.alice.rest(`GET /repos/${pull.repo}/issues/${pull.number}/comments`);
const expedite = (pull, input = {}) => agent.call("pr_expedite", { ...pull.ref, autonomy: "auto", ...input });

const requiredCheck = (strict = false) => ({
  type: "required_status_checks",
  parameters: { strict_required_status_checks_policy: strict, required_status_checks: [{ context: "test" }] },
});
const oneApproval = {
  type: "pull_request",
  parameters: {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  },
};

async function createRepo({ policy = {}, rules = [] } = {}) {
  const files = {
    "src/auth.ts": "export const allow = false;\n",
    "docs/old.md": "Old\n",
    "package.json": manifestWith("4.17.20"),
  };
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, ...policy }, files });
  if (rules.length > 0) await addRuleset(repo, "~DEFAULT_BRANCH", rules);

  return repo;
}

function addRuleset(repo, branches, rules) {
  return stack.alice.rest(`POST /repos/${repo.name}/rulesets`, {
    name: branches,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [branches], exclude: [] } },
    bypass_actors: [{ actor_type: "RepositoryRole", actor_id: 5 }],
    rules,
  });
}

async function green(repo, options = {}) {
  const pull = await repo.openPull({ files: { [`docs/${crypto.randomUUID()}.md`]: "Hello\n" }, ...options });
  await pull.check("test", "success");
  return pull;
}

async function overtake(repo, pull) {
  const sha = await stack.alice.branch("overtaker", repo.name).createFrom("main", { "other.txt": "1\n" }, "Overtake");

  overtakers.set(pull.headSha, sha);
}

/** Runs `change` once GitHub has received the Worker's request and before it answers. */
async function during(matches, call, change) {
  await stack.quiet();
  await stack.clearRequests();
  await stack.faults({ latencyMs: 1200, dropWebhooks: 1 });

  const result = call();
  await expect.poll(async () => (await stack.requests()).some(matches), { interval: 5 }).toBe(true);
  await change();
  await stack.faults({ dropWebhooks: 1 });
  return result;
}

describe("pr_expedite", () => {
  test("proposes by default in one comment, and merges only when that call says auto", async () => {
    const pull = await green(await createRepo());
    await pull.addLabel("hold");

    expect(await agent.call("pr_expedite", pull.ref)).toMatchObject({
      status: "proposed",
      reasons: [{ code: "hold-label" }],
    });
    expect((await expedite(pull)).status).toBe("already-proposed");
    await pull.removeLabel("hold");
    expect(await agent.call("pr_expedite", pull.ref)).toMatchObject({ status: "proposed", reasons: [] });
    expect(await commentsOn(pull)).toMatchObject([{ body: expect.stringContaining("Nothing stands in the way") }]);
    expect(await isMerged(pull)).toBe(false);

    const merged = await expedite(pull);
    expect(merged).toMatchObject({ status: "merged", reasons: [] });
    expect(await stack.bob.rest(`GET ${api(pull)}`)).toMatchObject({
      merge_commit_sha: merged.mergeSha,
      merged_by: { login: "alice" },
    });
    expect(await expedite(pull)).toMatchObject({ status: "not-eligible", reasons: [{ code: "merged" }] });
  });

  test("auto takes the merge scope", async () => {
    const pull = await green(await createRepo());
    const writer = await stack.agent("alice", { scopes: ["read", "write"] });

    await expect(writer.call("pr_expedite", { ...pull.ref, autonomy: "auto" })).rejects.toThrow(
      'lacks the "merge" scope',
    );
  });

  test("a draft is not eligible, and gets no comment", async () => {
    const pull = await green(await createRepo(), { draft: true });

    expect((await expedite(pull)).status).toBe("not-eligible");
    expect(await commentsOn(pull)).toEqual([]);
  });

  test("both paths of a rename count", async () => {
    const repo = await createRepo();
    const source = await green(repo, {
      files: { "src/auth.ts": null, "docs/auth.md": "export const allow = false;\n" },
    });
    const prose = await green(repo, { files: { "docs/old.md": null, "docs/new.md": "Old\n" } });

    expect(codes(await expedite(source))).toEqual(["not-trivial"]);
    expect((await expedite(prose)).status).toBe("merged");
  });

  test("a file whose lines GitHub does not count cannot slip under the cap", async () => {
    const repo = await createRepo();
    const binary = await green(repo, { files: { "docs/long.md": `\0${"x\n".repeat(500)}` } });
    const harmless = await green(repo, { files: { "docs/empty.md": "", "docs/flow.png": "\0PNG" } });

    expect(codes(await expedite(binary))).toEqual(["uncounted"]);
    expect((await expedite(harmless)).status).toBe("merged");
  });

  test("a symlink is not prose", async () => {
    const pull = await green(await createRepo());
    const git = `/repos/${pull.repo}/git`;
    const { tree: base } = await stack.alice.rest(`GET ${git}/commits/${pull.headSha}`);
    const link = { path: "docs/link.md", mode: "120000", type: "blob", content: "../src/auth.ts" };
    const tree = await stack.alice.rest(`POST ${git}/trees`, { base_tree: base.sha, tree: [link] });
    const { sha } = await stack.alice.rest(`POST ${git}/commits`, {
      message: "Link",
      tree: tree.sha,
      parents: [pull.headSha],
    });
    await stack.alice.rest(`PATCH ${git}/refs/heads/${pull.branch}`, { sha });
    await pull.check("test", "success", { sha });

    expect(codes(await expedite(pull))).toEqual(["file-mode"]);
  });

  test("an admin who could bypass a ruleset does not", async () => {
    const pull = await green(await createRepo({ rules: [oneApproval] }));

    expect(codes(await expedite(pull))).toContain("approvals");
    await pull.as(stack.bob).review("APPROVE");
    expect((await expedite(pull)).status).toBe("merged");
  });

  test("classic protection that was added without a webhook applies", async () => {
    const pull = await green(await createRepo());
    await agent.call("pr_status", pull.ref);
    await stack.faults({ dropWebhooks: 1 });
    await stack.alice.rest(`PUT /repos/${pull.repo}/branches/main/protection`, {
      enforce_admins: false,
      required_status_checks: { strict: false, contexts: ["e2e"] },
      required_pull_request_reviews: null,
      restrictions: null,
    });

    expect(codes(await expedite(pull))).toContain("ci-pending");
  });

  test("a pull request on another's branch is not merged, until a rule singles that branch out", async () => {
    const repo = await createRepo();
    const below = await green(repo);
    const above = await green(repo, { base: below.branch });
    await stack.settle();
    await stack.faults({ dropWebhooks: 1 });
    expect(codes(await expedite(above))).toEqual(["stacked"]);

    await addRuleset(repo, "~ALL", [{ type: "non_fast_forward" }]);
    expect(codes(await expedite(above))).toEqual(["stacked"]);

    await addRuleset(repo, `refs/heads/${below.branch}`, [{ type: "non_fast_forward" }]);
    expect(await expedite(above)).toMatchObject({ status: "merged", reasons: [] });
  });

  test("classic protection singles a branch out only by its name", async () => {
    const repo = await createRepo();
    const below = await green(repo, { branch: "develop" });
    const above = await green(repo, { base: below.branch });
    await stack.alice.rest(`PUT /repos/${repo.name}/branches/develop/protection`, {
      enforce_admins: false,
      required_status_checks: null,
      required_pull_request_reviews: null,
      restrictions: null,
    });

    stack.sandbox.setProtectionPattern(repo.name, "develop", "*");
    expect(codes(await expedite(above))).toEqual(["stacked"]);

    stack.sandbox.setProtectionPattern(repo.name, "develop", "dev*");
    expect((await expedite(above)).status).toBe("merged");
  });

  test("a base that moves during the merge is a passing refusal", async () => {
    const repo = await createRepo();
    const pull = await green(repo);
    await overtake(repo, pull);

    expect(await expedite(pull)).toMatchObject({ status: "blocked", reasons: [{ code: "changing" }] });
    expect((await expedite(pull)).status).toBe("merged");
  });

  test("a head that moves between decision and merge is not merged", async () => {
    const pull = await green(await createRepo());
    const result = await during(
      ({ method }) => method === "PUT",
      () => expedite(pull),
      () => pull.push({ "src/auth.ts": "true\n" }),
    );

    expect(result).toMatchObject({ status: "blocked", reasons: [{ code: "head-moved" }] });
    expect(await isMerged(pull)).toBe(false);
  });

  test("of two green pull requests at once, the second is judged afresh", async () => {
    const repo = await createRepo({ rules: [requiredCheck(true)] });
    const results = await Promise.all([await green(repo), await green(repo)].map((pull) => expedite(pull)));

    expect(results.map((result) => [result.status, ...codes(result)]).sort()).toEqual([
      ["merged"],
      ["proposed", "behind"],
    ]);
  });

  test("a failure that a webhook has announced is waited for", async () => {
    const pull = await green(await createRepo());
    await agent.call("pr_status", pull.ref);
    const repository = await stack.alice.rest(`GET /repos/${pull.repo}`);
    const announced = { id: 1e9, name: "audit", status: "completed", conclusion: "failure", head_sha: pull.headSha };

    await stack.faults({ dropWebhooks: 1 });
    await stack.deliver("check_run", { action: "completed", repository, check_run: announced });
    await stack.clearRequests();
    const result = expedite(pull);

    // GitHub's replicas catch up only after the decision's own read.
    await expect.poll(async () => (await stack.requests()).some(({ path }) => path.includes("/compare/"))).toBe(true);
    await stack.settle();
    await pull.check("audit", "failure");
    expect(codes(await result)).toContain("ci-failing");
  });

  test("a merge whose answer is lost is read back, not replayed", async () => {
    const pull = await green(await createRepo());
    await stack.settle();
    await stack.clearRequests();
    await stack.faults({ loseResponses: 1 });

    expect((await expedite(pull)).status).toBe("merged");
    expect((await stack.requests()).filter(({ method }) => method === "PUT")).toHaveLength(1);
  });

  test("a merge that a restart cut short holds up no other, once it is seen", async () => {
    const repo = await createRepo();
    const [first, second] = [await green(repo), await green(repo)];
    await stack.quiet();
    await stack.faults({ latencyMs: 600, dropWebhooks: 1 });
    const cutShort = expedite(first).catch(() => undefined);

    await expect.poll(() => isMerged(first), { interval: 5 }).toBe(true);
    await stack.restart(() => stack.faults());
    await cutShort;

    await expedite(first);
    expect((await expedite(second)).status).toBe("merged");
  });

  test("a merge queue is used, left on a hold, and its ejection reported", async () => {
    const pull = await green(await createRepo({ rules: [requiredCheck(), { type: "merge_queue" }] }));
    const own = await stack.agent("alice");
    await own.call("pr_wait");
    const enqueue = () => own.call("pr_expedite", { ...pull.ref, autonomy: "auto" });

    expect((await enqueue()).status).toBe("enqueued");
    await pull.addLabel("hold");
    await own.next(/taken out of the merge queue: it is labelled "hold"/);

    await pull.removeLabel("hold");
    expect((await enqueue()).status).toBe("enqueued");
    const group = () => stack.alice.rest(`GET /repos/${pull.repo}/git/matching-refs/heads/gh-readonly-queue`);
    await expect.poll(group).toHaveLength(1);
    await pull.check("test", "failure", { sha: (await group())[0].object.sha });

    await own.next(/removed from the merge queue/);
    expect(await isMerged(pull)).toBe(false);
  });

  async function blockAsSecondAgent(pull) {
    const reviewer = await stack.agent("alice");
    const review = { event: "request-changes", summary: "No.", reviewedSha: pull.headSha, findings: [blocker("f")] };

    await reviewer.call("review_claim", pull.ref);
    await reviewer.call("review_complete", { ...pull.ref, ...review });
  }

  const freeze = (pull) =>
    fetch(`${stack.url}/api/freeze`, {
      method: "POST",
      headers: { authorization: `Bearer ${agent.token}`, "content-type": "application/json" },
      body: JSON.stringify({ target: pull.repo, reason: "release" }),
    });

  test.for([
    ["an agent's blocker", blockAsSecondAgent, "1 blocking finding"],
    ["a person's request for changes", (pull) => pull.as(stack.bob).review("REQUEST_CHANGES", "No."), "bob requested"],
    [
      "unmark_ready",
      (pull) => agent.call("pr_monitor", { action: "unmark_ready", ...pull.ref }),
      "this head was marked",
    ],
    ["a freeze", freeze, ".* froze"],
  ])("a merge queue is left on %s", async ([, change, why]) => {
    const pull = await green(await createRepo({ rules: [requiredCheck(), { type: "merge_queue" }] }));
    const own = await stack.agent("alice");
    expect((await own.call("pr_expedite", { ...pull.ref, autonomy: "auto" })).status).toBe("enqueued");
    await stack.settle();

    await change(pull);
    await own.next(new RegExp(`taken out of the merge queue: ${why}`));
    expect(await stack.alice.rest(`GET /repos/${pull.repo}/git/matching-refs/heads/gh-readonly-queue`)).toEqual([]);
  });
});

const upgrade = (repo, version) => openUpgrade(stack, repo, version);

describe("pr_approve_dep_upgrade", () => {
  const approve = (pull, input = {}) =>
    agent.call("pr_approve_dep_upgrade", { ...pull.ref, autonomy: "auto", ...input });
  const reviewsOn = (pull) => stack.alice.rest(`GET ${api(pull, "/reviews")}`);

  test("proposes, and with auto gives the one missing approval and merges", async () => {
    const pull = await upgrade(await createRepo({ rules: [oneApproval] }), "4.17.21");

    expect(await approve(pull, { autonomy: undefined })).toMatchObject({ status: "proposed", reasons: [] });
    expect(await reviewsOn(pull)).toEqual([]);
    expect((await approve(pull)).status).toBe("approved-and-merged");
    expect(await reviewsOn(pull)).toMatchObject([{ state: "APPROVED", user: { login: "alice" } }]);
  });

  test("a major, a person's pull request and a person's commit are not eligible", async () => {
    const repo = await createRepo();
    const tampered = (await upgrade(repo, "4.17.21")).as(stack.bob);
    await tampered.push({ "package.json": manifestWith("4.17.22") });

    const results = [
      await approve(await upgrade(repo, "5.0.0")),
      await approve(await green(repo)),
      await approve(tampered),
    ];
    expect(results.map((result) => [result.status, ...codes(result)])).toEqual([
      ["not-eligible", "major"],
      ["not-eligible", "not-a-dependency-bot"],
      ["not-eligible", "foreign-commit"],
    ]);
  });

  test("an alert that it leaves open stops it without being described, and an unrelated old one does not", async () => {
    const repo = await createRepo();
    stack.sandbox.openAlert(repo.name, {
      package: "lodash",
      vulnerableRange: "< 4.17.22",
      summary: "Prototype pollution",
    });
    stack.sandbox.openAlert(repo.name, { package: "left-pad", vulnerableRange: "< 9.0.0" });
    await stack.advance(2000);

    const partial = await upgrade(repo, "4.17.21");
    expect(codes(await approve(partial))).toEqual(["security-alert"]);
    expect((await commentsOn(partial))[0].body).not.toMatch(/pollution|4\.17\.22|GHSA/);
    expect((await approve(await upgrade(repo, "4.17.22"))).status).toBe("approved-and-merged");
  });

  test("an alert from after the push is new, however late we first saw the head", async () => {
    const repo = await createRepo();
    await stack.settle();
    await stack.faults({ dropWebhooks: 1 });
    const pull = await upgrade(repo, "4.17.21");
    stack.sandbox.openAlert(repo.name, { package: "left-pad", vulnerableRange: "< 9.0.0" });
    await stack.advance(2000);

    expect(codes(await approve(pull))).toEqual(["new-security-alert"]);
  });

  test.for([
    ["a push", (pull) => pull.as(stack.bob).push({ "src/auth.ts": "true\n" }), "head-moved"],
    ["a red check", (pull) => pull.check("audit", "failure"), "ci-failing"],
    ["a person's review", (pull) => pull.as(stack.bob).review("REQUEST_CHANGES", "Not now."), "changes-requested"],
  ])("%s between approval and merge stops the merge", async ([, change, code]) => {
    const pull = await upgrade(await createRepo(), "4.17.21");
    const result = await during(
      ({ path }) => path.endsWith("/reviews"),
      () => approve(pull),
      () => change(pull),
    );

    expect([result.status, codes(result)]).toEqual(["approved", expect.arrayContaining([code])]);
    await approve(pull);
    expect((await reviewsOn(pull)).filter(({ state }) => state === "APPROVED")).toHaveLength(1);
    expect(await isMerged(pull)).toBe(false);
  });

  test("an approval that a person dismissed is not given again", async () => {
    const pull = await upgrade(await createRepo(), "4.17.21");
    await during(
      ({ path }) => path.endsWith("/reviews"),
      () => approve(pull),
      () => pull.addLabel("hold"),
    );
    const [{ id }] = await reviewsOn(pull);
    await stack.bob.rest(`PUT ${api(pull, `/reviews/${id}/dismissals`)}`, { message: "No." });
    await pull.removeLabel("hold");

    expect(codes(await approve(pull))).toEqual(["approval-dismissed"]);
    expect(await reviewsOn(pull)).toHaveLength(1);
  });
});

describe("pr_stabilize", () => {
  const stabilize = (pull, input = {}) => agent.call("pr_stabilize", { ...pull.ref, ...input });

  test("updates only where the rules or the caller ask", async () => {
    const repo = await createRepo();
    const pull = await green(repo);
    await repo.push({ "other.txt": "1\n" });
    expect(await stabilize(pull)).toMatchObject({ status: "up-to-date", headSha: pull.headSha });

    const updated = await stabilize(pull, { force: true });
    expect(updated).toMatchObject({
      status: "updated",
      headSha: (await stack.alice.rest(`GET ${api(pull)}`)).head.sha,
    });
    expect(updated.headSha).not.toBe(pull.headSha);
    expect((await stabilize(pull, { force: true })).status).toBe("up-to-date");
  });

  test("updates under a strict rule, then names what it waits on", async () => {
    const repo = await createRepo({ rules: [requiredCheck(true)] });
    const pull = await green(repo);
    await repo.push({ "other.txt": "1\n" });

    expect((await stabilize(pull)).status).toBe("updated");
    expect(await stabilize(pull)).toMatchObject({
      status: "blocked",
      reasons: expect.arrayContaining([{ code: "ci-pending", detail: expect.stringContaining('"test"') }]),
    });
  });

  test("names a conflict, a draft and one that is gone", async () => {
    const repo = await createRepo();
    const pulls = [
      await green(repo, { files: { "docs/old.md": "Mine\n" } }),
      await green(repo, { draft: true }),
      await green(repo),
    ];
    await repo.push({ "docs/old.md": "Theirs\n" });
    await pulls[2].close();
    await stack.settle();

    expect((await Promise.all(pulls.map((pull) => stabilize(pull)))).map(({ status }) => status)).toEqual([
      "conflict",
      "draft",
      "gone",
    ]);
  });

  test("asks a bot to rebase once, and never commits to its branch", async () => {
    const repo = await createRepo();
    const pull = await upgrade(repo, "4.17.21");
    await repo.push({ "other.txt": "1\n" });

    await stabilize(pull, { force: true });
    expect(await stabilize(pull, { force: true })).toMatchObject({
      headSha: pull.headSha,
      reasons: [{ code: "rebase-requested" }],
    });
    expect(await commentsOn(pull)).toMatchObject([{ body: expect.stringMatching(/^@dependabot rebase/) }]);
  });
});

describe("auto-merge from a monitor", () => {
  async function armed({ policy = { autoMerge: true }, files = undefined } = {}) {
    const repo = await createRepo({ policy });
    const pull = await repo.openPull({ files });
    await pull.check("test", "in_progress");

    const own = await stack.agent("alice");
    return {
      repo,
      pull,
      own,
      started: await own.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true }),
    };
  }

  test("merges source once it is ready, also after its own push", async () => {
    const { pull, own, started } = await armed();
    expect(started.autoMerge).toBe(true);
    await pull.push({ "src/auth.ts": "export const allow = 0;\n" });
    await pull.check("test", "success");

    await own.next(/Merged by alice/);
    expect(own.seen.filter(({ text }) => text.includes("now ready"))).toEqual([]);
    await expect.poll(() => pull.labels()).toContain("automatically-merged");
  });

  test("tries again, without a word, when the base moves during the merge", async () => {
    const { repo, pull, own } = await armed({ policy: { autoMerge: true, mergeQueue: false } });
    await overtake(repo, pull);
    await pull.check("test", "success");

    await own.next(/Merged by alice/);
    expect(overtakers.has(pull.headSha)).toBe(false);
    expect(own.seen.filter(({ text }) => text.includes("not merged"))).toEqual([]);
  });

  test("takes the policy's consent, at the start and at the merge", async () => {
    expect((await armed({ policy: {} })).started).toMatchObject({
      autoMerge: false,
      reasons: [{ code: "auto-merge-off" }],
    });

    const { repo, pull, own } = await armed();
    await stack.faults({ dropWebhooks: 1 });
    await repo.push({ ".github/pullwire.yml": "ciGraceSeconds: 0\n" });
    await stack.faults();
    await pull.check("test", "success");

    await own.next(/does not set autoMerge/);
    expect(await isMerged(pull)).toBe(false);
  });

  test("a second agent cannot take it over", async () => {
    const { pull } = await armed();
    const second = await (await stack.agent("bob")).call("pr_monitor", {
      action: "start",
      ...pull.ref,
      autoMerge: true,
    });

    expect(second).toMatchObject({ status: "started", autoMerge: false, reasons: [{ code: "already-armed" }] });
  });

  test("takes push permission at the merge", async () => {
    const repo = await createRepo({ policy: { autoMerge: true } });
    const pull = await repo.openPull();
    await pull.check("test", "in_progress");
    const own = await stack.agent("bob");
    await own.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });

    await stack.alice.rest(`PUT /repos/${repo.name}/collaborators/bob`, { permission: "pull" });
    await stack.settle();
    await pull.check("test", "success");
    await own.next(/may no longer write/);
    await stack.quiet();
    expect(await isMerged(pull)).toBe(false);
  });

  test("ends when its agent's token is replaced by one without the merge scope", async () => {
    const pull = await (await createRepo({ policy: { autoMerge: true } })).openPull();
    await pull.check("test", "in_progress");
    const own = await stack.agent("alice", { name: "demoted" });
    await own.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });

    await stack.agent("alice", { name: "demoted", scopes: ["read", "write"] });
    await pull.check("test", "success");
    await expect.poll(async () => (await agent.call("pr_status", pull.ref)).ready).toBe(true);
    await stack.settle();
    expect(await isMerged(pull)).toBe(false);
  });

  test.for([
    ["someone else's push", ({ pull }) => pull.as(stack.bob).push({ "b.txt": "b\n" }), /someone else pushed/],
    [
      "a change of base",
      async ({ repo, pull }) => {
        await stack.alice.branch("release", repo.name).createFrom("main", { "r.txt": "r\n" }, "Release");
        await pull.update({ base: "release" });
      },
      /base branch was changed/,
    ],
  ])("is disarmed by %s", async ([, change, report]) => {
    const scene = await armed();
    await change(scene);
    await scene.own.next(report);

    await scene.pull.check("test", "success");
    await scene.own.next(/now ready/);
    await stack.settle();
    expect(await isMerged(scene.pull)).toBe(false);
  });

  test("never merges a change to .github/, and says so once", async () => {
    const { pull, own } = await armed({ files: { ".github/workflows/ci.yml": "on: push\n" } });
    await pull.check("test", "success");
    await own.next(/was not merged automatically: a person must merge/);

    await pull.addLabel("docs");
    await stack.advance(61_000);
    expect((await own.drain()).filter(({ text }) => text.includes("automatically"))).toEqual([]);
    expect(await isMerged(pull)).toBe(false);
  });

  test("what it put in a merge queue comes out when the monitor stops", async () => {
    const pull = await green(
      await createRepo({ policy: { autoMerge: true }, rules: [requiredCheck(), { type: "merge_queue" }] }),
    );
    const own = await stack.agent("alice");
    const group = () => stack.alice.rest(`GET /repos/${pull.repo}/git/matching-refs/heads/gh-readonly-queue`);

    await own.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
    await expect.poll(group).toHaveLength(1);
    await own.call("pr_monitor", { action: "stop", ...pull.ref });
    await own.next(/taken out of the merge queue: the merge is no longer asked for/);
  });

  test("mark_ready gives the label and not the merge", async () => {
    const { pull, own } = await armed();
    await pull.check("test", "failure");
    await own.next(/CI failed/);

    expect((await own.call("pr_monitor", { action: "mark_ready", ...pull.ref })).status).toBe("ready");
    await own.next(/was not merged automatically: CI failed/);
    expect(await isMerged(pull)).toBe(false);
  });
});
