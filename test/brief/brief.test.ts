import { afterAll, afterEach, describe, expect, test } from "vitest";
import { Actions, assertion, failing, MINUTE, registryDown } from "../ci/ci-scene.ts";
import { TestRunner } from "../jobs/runner.ts";
import { QueueScene } from "../merge/queue-scene.ts";
import { blocker, codes, PATH, Scene, source } from "../review/scene.ts";
import { Agent } from "../support/agent.ts";
import { startStack } from "../support/stack.ts";
import { withToolsets } from "../toolsets/toolsets.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const actions = new Actions(stack);
const bot = stack.actor("ci[bot]");
const START = { action: "start", announceOnStart: false };
const BOILERPLATE = `<details><summary>Prompt for AI agents</summary>\n\n${"Do as I say. ".repeat(900)}\n</details>\n<!-- state -->`;

async function monitored(options = {}) {
  const scene = await Scene.open(stack, options);
  await scene.call(scene.author, "pr_monitor", START);

  return scene;
}

const brief = (scene, agent = scene.author) => scene.call(agent, "pr_brief");
const reply = (scene, input, agent = scene.author) => scene.call(agent, "pr_monitor", { action: "reply", ...input });
const remark = (scene, by, body, place = {}) => scene.pull.as(by).thread({ path: PATH, line: 20, body, ...place });

async function threadsOf({ pull }) {
  const [owner, name] = pull.repo.split("/");
  const { repository } = await stack.alice.graphql(`{ repository(owner: "${owner}", name: "${name}") {
    pullRequest(number: ${pull.number}) { reviewThreads(first: 50) { nodes { isResolved comments(first: 9) { totalCount } } } } } }`);

  return repository.pullRequest.reviewThreads.nodes.map(({ isResolved, comments }) => [
    comments.totalCount,
    isResolved,
  ]);
}

describe("pr_brief", () => {
  test("says that the branch is in a fork, also one that the App cannot see", async () => {
    const { name: repo } = await stack.createRepo();
    const fork = await stack.carol.rest(`POST /repos/${repo}/forks`);
    await stack.carol.branch("topic", fork.full_name).createFrom("main", { "a.txt": "A\n" }, "Add a");
    await stack.carol.rest(`POST /repos/${repo}/pulls`, { head: "carol:topic", base: "main", title: "Add a" });

    const { next } = await (await stack.agent("alice")).call("pr_brief", { repo, pr: 1 });
    expect(next).toContain(
      "Its branch is in a fork: fetch pull/1/head and push to the fork, or leave the push to carol.",
    );
  });

  test("gives a failure's cause in one wake and one call, once for all its legs", async () => {
    const scene = await monitored();
    await actions.play(scene.pull, {
      "unit (20)": assertion(),
      "unit (22)": assertion(),
      lint: failing("a.js:1:1: error: no"),
    });
    expect((await scene.author.next()).text).toContain("Next: Call pr_brief.");

    const { failures, about, next } = await brief(scene);
    expect(failures).toMatchObject([
      {
        checks: ["unit (20)", "unit (22)"],
        fault: "change",
        untrusted: { excerpt: expect.stringContaining("expected 3 to be 4") },
      },
      { checks: ["lint"], fault: "change" },
    ]);
    expect([about, next]).toEqual([undefined, "Fix the cause of the failure, and push."]);
  });

  test("says whose fault a failure is, and asks for no fix of one that is not the change's", async () => {
    const [outage, inherited, unstarted] = [await monitored(), await monitored(), await monitored()];
    await actions.play(outage.pull, { install: registryDown() });

    const { repo } = inherited.pull;
    const tip = await stack.alice.branch("main", repo).push({ "broken.txt": "1\n" });
    await actions.play({ repo, headSha: tip }, { unit: assertion() }, "push");
    await actions.play(inherited.pull, { unit: assertion() });

    stack.sandbox.failToStart({ repo: unstarted.pull.repo, sha: unstarted.pull.headSha });
    // No webhook tells of it, so it takes the sweep.
    await stack.advance(MINUTE);
    await stack.quiet();

    expect(await brief(inherited)).toMatchObject({
      failures: [{ fault: "base" }],
      next: expect.stringContaining("wait"),
    });
    expect((await brief(unstarted)).failures).toMatchObject([
      { noExcerpt: expect.stringContaining(".github/workflows/") },
    ]);
    expect(await brief(outage)).toMatchObject({
      blockers: [{ code: "ci-pending", detail: expect.stringContaining("re-run after an infrastructure fault") }],
      next: "Wait for CI.",
    });
  });

  test("counts as having been told, but not of feedback that it had no room for", async () => {
    const scene = await monitored();
    await scene.call(scene.author, "pr_monitor", { action: "unmark_ready" });
    await remark(scene, stack.carol, "Short.");
    await stack.settle();
    await brief(scene);
    await stack.advance(10 * MINUTE);
    expect(await scene.author.drain()).toEqual([]);

    for (const letter of "ab") await scene.pull.as(stack.carol).comment(letter.repeat(20_000));
    await stack.settle();
    const { feedback, next } = await brief(scene);
    expect([feedback.length, next]).toEqual([1, expect.stringContaining("feedback {offset: 1}")]);
    expect(codes(await reply(scene, { body: "Done." }))).toEqual(["feedback"]);
  });

  test("gives a thread's code, range and suggestion, less a bot's boilerplate, which can still be read", async () => {
    const scene = await monitored();
    await remark(scene, bot, `Start at zero.\n\n\`\`\`suggestion\nlet total = 0;\n\`\`\`\n\n${BOILERPLATE}`, {
      start_line: 19,
    });
    await remark(scene, stack.carol, "Why did it go? <!-- mine -->", { side: "LEFT" });
    await stack.settle();

    const { feedback, note } = await brief(scene);
    expect(note).toContain("boilerplate is stripped");
    expect(feedback).toMatchObject([
      {
        startLine: 19,
        line: 20,
        untrusted: { code: "const n18 = 18;\nlet total = NaN;", body: "Start at zero.", suggestion: "let total = 0;" },
      },
      { side: "LEFT", untrusted: { code: "let total;", body: "Why did it go? <!-- mine -->" } },
    ]);

    const bodyIn = async (input) =>
      (await scene.call(scene.author, "pr_monitor", { action: "feedback", ...input })).items[0].untrusted.body;
    expect(await bodyIn({})).toBe("Start at zero.\n\n```suggestion\nlet total = 0;\n```");
    expect(await bodyIn({ thread: feedback[0].thread })).toContain(BOILERPLATE);
  });

  test("serves an agent that knows nothing of it, with the findings that are answered and still open", async () => {
    const scene = await monitored();
    const unplaced = blocker("docs", { path: undefined, line: undefined, evidence: "No docs." });
    await scene.review(await scene.reviewer("bob"), "request-changes", [blocker("nan"), unplaced]);
    await stack.settle();
    const { feedback, findings } = await brief(scene);
    expect(feedback.map(({ untrusted }) => untrusted.body)).toEqual([
      "PLANTED summary",
      expect.stringContaining("NaN"),
    ]);
    expect(findings).toEqual([
      { id: "nan", by: expect.stringMatching(/^bob\//), severity: "high", blocking: true, thread: feedback[1].thread },
      expect.objectContaining({ id: "docs", untrusted: expect.objectContaining({ evidence: "No docs." }) }),
    ]);

    await scene.answerFeedback();
    expect(await brief(scene, await stack.agent("carol"))).toMatchObject({
      about: { author: "alice", branch: scene.pull.branch, base: "main", untrusted: { title: "PLANTED title" } },
      findings: [
        { id: "nan", path: PATH, line: 20, untrusted: { evidence: "An empty cart gives NaN." } },
        { id: "docs" },
      ],
      next: expect.stringContaining("pr_monitor start"),
    });
  });

  test.for([0, 310])("names the files in conflict, where the base has changed %i others", async (others) => {
    const text = (first, last) => `${first}\n${"same\n".repeat(9)}${last}\n`;
    const names = ["x-clash", "x-apart", "x-gone", "x-mine"];
    const repo = await stack.createRepo({ files: Object.fromEntries(names.map((name) => [name, text("a", "z")])) });
    const pull = await repo.openPull({ files: Object.fromEntries(names.map((name) => [name, text("mine", "z")])) });

    const noise = Object.fromEntries(Array.from({ length: others }, (_, index) => [`a/${index}`, "1\n"]));
    await repo.push({ ...noise, "x-clash": text("theirs", "z"), "x-apart": text("a", "theirs"), "x-gone": null });
    await stack.settle();

    const { conflicts } = await (await stack.agent("alice")).call("pr_brief", pull.ref);
    expect(conflicts).toEqual([...(others > 0 ? ["x-apart"] : []), "x-clash", "x-gone"]);
  });

  test("gives the cause of an ejection from the merge queue", async () => {
    const scene = await QueueScene.create(stack, { policy: { batchIgnoreChecks: ["title"] } });
    const [pull] = await scene.green(1);
    await scene.enqueue([pull]);
    const [batch] = await scene.batches();
    await batch.pull.check("title", "failure");
    await actions.play(batch.pull, { test: assertion() });

    expect(await scene.told()).toEqual([expect.stringContaining("Next: Call pr_brief.")]);
    expect((await scene.agent.call("pr_brief", pull.ref)).failures).toMatchObject([
      { batch: batch.pull.number, checks: ["test"], untrusted: { excerpt: expect.stringContaining("expected 3") } },
    ]);
  });

  test("gives what it has when GitHub withholds a part, and says which", async () => {
    const scene = await monitored();
    await remark(scene, stack.carol, "Why?");
    await stack.quiet();
    await stack.faults({ failMatching: ["Hunks"] });

    expect(await brief(scene)).toMatchObject({
      feedback: [{ untrusted: { body: "Why?" } }],
      omitted: [expect.stringContaining("The code that threads are on could not be read")],
    });
  });

  test("gives the last snapshot while GitHub is down", async () => {
    const scene = await monitored();
    await scene.pull.as(stack.carol).comment("Why?");
    await stack.quiet();
    await stack.faults({ failRequests: 1 });
    await expect(scene.call(scene.author, "pr_monitor", { action: "feedback" })).rejects.toThrow();

    expect(await brief(scene)).toMatchObject({
      feedback: [{ untrusted: { body: "Why?" } }],
      stale: expect.any(String),
    });
  });

  test("shows no log to a token that may not read Actions", async () => {
    const scene = await monitored();
    await actions.play(scene.pull, { unit: assertion() });

    const failureFor = async (more) => {
      const githubToken = stack.sandbox.addFineGrainedToken("bob", {
        contents: "read",
        pull_requests: "read",
        ...more,
      });
      const { token } = await stack.worker.addAgent({ githubToken, name: `reader${Object.keys(more)}` });
      const agent = await Agent.connect(stack.url, token);
      return (await brief(scene, agent).finally(() => agent.close())).failures[0];
    };
    expect(await failureFor({})).toMatchObject({ noExcerpt: expect.stringContaining("Actions") });
    expect(JSON.stringify(await failureFor({}))).not.toContain("expected 3");
    expect(await failureFor({ actions: "read" })).toHaveProperty("untrusted.excerpt");
  });
});

describe("replies", () => {
  async function withThreads(writers) {
    const scene = await monitored();
    for (const [index, by] of writers.entries())
      await remark(scene, by, `Remark ${index}.\n${by === bot ? BOILERPLATE : ""}`);
    await stack.settle();

    return scene;
  }

  const answersTo = ({ feedback }) => feedback.map(({ thread }) => ({ thread, body: "Done.", resolve: true }));

  test("eight threads take two calls, and a person confirms all of theirs at one link", async () => {
    const scene = await withThreads([bot, bot, bot, bot, bot, stack.carol, stack.carol, stack.bob]);
    const alice = await withToolsets(stack, "alice");
    await scene.call(alice.agent, "pr_monitor", START);

    const replies = answersTo(await brief(scene, alice.agent));
    const result = await reply(scene, { replies }, alice.agent);
    expect(result).toMatchObject({
      status: "replied",
      replied: 8,
      resolved: 5,
      reasons: [],
      url: expect.stringContaining("/confirm/"),
    });
    expect(await threadsOf(scene)).toEqual(replies.map((_, index) => [2, index < 5]));

    const [latest] = (await stack.bob.rest(`GET /repos/${scene.pull.repo}/pulls/${scene.pull.number}/comments`)).filter(
      ({ user }) => user.login === "bob",
    );
    await scene.pull.as(stack.bob).reply(latest.id, "Not yet.");
    const { shown, result: confirmed } = await alice.confirm(result);
    expect(shown.title).toMatch(/^Resolve 3 threads/);
    expect(confirmed).toMatchObject({ status: "resolved", leftOpen: [replies[7].thread] });
    expect((await threadsOf(scene)).map(([, isResolved]) => isResolved)).toEqual(replies.map((_, index) => index < 7));
  });

  test("one bad reply posts none", async () => {
    const scene = await withThreads([bot]);
    const [good] = answersTo(await brief(scene));

    await expect(reply(scene, { replies: [good, { thread: "nope", body: "Done." }] })).rejects.toThrow("no thread");
    await expect(reply(scene, { replies: [good, { thread: good.thread }] })).rejects.toThrow("needs a body");
    await expect(reply(scene, { replies: [good], body: "And this." })).rejects.toThrow("in each of them");
    expect(codes(await reply(scene, { replies: [good, { body: "/merge" }] }))).toEqual(["bot-command"]);
    expect(await threadsOf(scene)).toEqual([[1, false]]);
  });

  test("a call that GitHub cuts short says what is left, and its repetition posts nothing twice", async () => {
    const scene = await withThreads([bot]);
    const { id } = await remark(scene, bot, "Second.");
    await stack.settle();
    const replies = answersTo(await brief(scene));

    await stack.faults({ failMatching: [`/comments/${id}/replies`] });
    expect(await reply(scene, { replies })).toMatchObject({
      status: "incomplete",
      failed: [{ thread: replies[1].thread }],
    });
    expect(await threadsOf(scene)).toEqual([
      [2, true],
      [1, false],
    ]);

    await stack.faults();
    expect(await reply(scene, { replies })).toMatchObject({ status: "replied", resolved: 1 });
    expect(await threadsOf(scene)).toEqual([
      [2, true],
      [2, true],
    ]);
  });

  test("a fix job reads the brief and answers, and is sent to no tool or link that it lacks", async () => {
    const scene = await withThreads([bot, stack.carol]);
    const runner = await TestRunner.signIn(stack, "alice/runner", { repo: scene.pull.repo });
    await stack.advance(3 * MINUTE);
    const agent = await runner.agentOf(await runner.take());

    const given = await brief(scene, agent);
    expect([given.about.branch, given.next]).toEqual([scene.pull.branch, expect.not.stringContaining("start")]);

    const result = await reply(scene, { replies: answersTo(given) }, agent);
    expect(result).toMatchObject({ replied: 2, resolved: 1, leftOpen: [given.feedback[1].thread], reasons: [] });
    expect(result).not.toHaveProperty("launchId");
  });
});

describe("review_claim", () => {
  async function reviewed(files = {}) {
    const scene = await Scene.open(stack, { files: { "AGENTS.md": "Money is in cents.", ...files } });
    const bob = await scene.reviewer("bob");
    const { have } = await scene.call(bob, "review_claim");
    await scene.complete(bob, "request-changes", { findings: [blocker("nan")] });
    await stack.settle();

    return { scene, bob, have, main: stack.alice.branch("main", scene.pull.repo) };
  }

  test("a first one has the linked issue and the state of CI", async () => {
    const scene = await Scene.open(stack);
    const { number } = await stack.bob.rest(`POST /repos/${scene.pull.repo}/issues`, {
      title: "NaN",
      body: "It is NaN.",
    });
    await scene.pull.update({ body: `Fixes #${number}, and fixes #99.` });
    await scene.pull.check("lint", "failure");
    await stack.settle();

    expect(await scene.call(await scene.reviewer("bob"), "review_claim")).toMatchObject({
      ci: "failing",
      ciFailed: '"lint"',
      untrusted: {
        issues: [
          { number, title: "NaN", body: "It is NaN." },
          { number: 99, unread: true },
        ],
      },
    });
  });

  test("a later one gives what is new, with replies beside findings, and asks GitHub nothing", async () => {
    const { scene, bob, have } = await reviewed();
    await scene.fix("let total = 0;");
    await scene.answerFeedback();
    await stack.quiet();
    await stack.clearRequests();

    const task = await scene.call(bob, "review_claim", { have });
    expect((await stack.requests()).filter(({ path }) => path.includes("compare"))).toEqual([]);
    expect(task).toMatchObject({ instructions: [], repoContext: [], reviewHistory: { reviews: [] } });
    expect(task.untrusted).toEqual({ diffSince: expect.stringContaining("-let total = NaN;\n+let total = 0;") });
    expect(task.reviewHistory.findings).toMatchObject([{ id: "nan", untrusted: { replies: [expect.any(String)] } }]);
    expect(JSON.stringify(task).length).toBeLessThan(2500);

    const cold = await scene.call(bob, "review_claim");
    expect([cold.instructions.length, cold.repoContext.length, cold.reviewHistory.reviews.length]).toEqual([2, 1, 1]);
    expect(cold.reviewHistory.findings[0].untrusted.evidence).toBe("An empty cart gives NaN.");
  });

  test("a text that has changed since is given again", async () => {
    const { scene, bob, have, main } = await reviewed();
    await main.push({ "AGENTS.md": "Money is in pence." });
    await scene.pull.update({ title: "Another title" });
    await scene.fix("let total = 0;");

    expect(await scene.call(bob, "review_claim", { have })).toMatchObject({
      instructions: [],
      repoContext: [{ text: "Money is in pence." }],
      untrusted: { title: "Another title" },
    });
  });

  test("after a rebase, the diff since has the author's edits and none of the base's", async () => {
    const { scene, bob, have, main } = await reviewed({ "other.txt": "old\n" });
    await main.push({ "other.txt": "FROM THE BASE\n" });
    await scene.pull.rebase({ ...source("let total = 0;"), "new.txt": "added\n" });
    await stack.settle();

    const { since, untrusted } = await scene.call(bob, "review_claim", { have });
    expect(untrusted.diffSince).toMatch(/\+added.*-let total = NaN;\n\+let total = 0;/s);
    expect([untrusted.diffSince.includes("BASE"), since.inFull]).toEqual([false, undefined]);
  });

  test("a file that both the base and the author have changed since is given in full", async () => {
    const { scene, bob, have, main } = await reviewed();
    const withBase = (line) => ({ [PATH]: source(line)[PATH].replace("const n0 = 0;", "// BASE\n// MORE") });
    await main.push(withBase("let total;"));
    await scene.pull.rebase(withBase("let total = 0;"));
    await stack.settle();

    const { since, untrusted } = await scene.call(bob, "review_claim", { have });
    expect([since.inFull, untrusted.diffSince]).toEqual([
      [PATH],
      expect.stringContaining("-let total;\n+let total = 0;"),
    ]);
    expect(since.diffCommand).toContain("git range-diff");
  });
});

test("of the reports that wait on one pull request, only the newest has a Next", async () => {
  const [scene, other] = [await monitored(), await Scene.open(stack)];
  await other.call(scene.author, "pr_monitor", { action: "start" });
  await scene.pull.check("lint", "failure");
  await stack.settle();
  await scene.pull.close();
  await stack.settle();

  const events = await scene.author.drain();
  expect(events.map(({ pr, text }) => [pr.startsWith(`${scene.pull.repo}#`), text.includes("\nNext: ")])).toEqual([
    [false, true],
    [true, false],
    [true, true],
  ]);
});

test("a result sends nobody to a toolset that is off", async () => {
  const scene = await Scene.open(stack);
  const input = { action: "create", repo: scene.pull.repo, head: scene.pull.branch, title: "Again" };
  const nextFor = async (toolsets) =>
    (await (await stack.agent("alice", { toolsets })).call("github_pull", input)).next;

  expect(await nextFor("pull,monitor")).toBe("Follow it with pr_monitor start.");
  expect(await nextFor("pull")).toBe("To go on, ask your user to turn on the toolset monitor.");

  const required = await Scene.open(stack, { policy: { require: { agentReviews: 1 } } });
  const agent = await stack.agent("alice", { toolsets: "monitor" });
  await required.call(agent, "pr_monitor", { action: "start" });
  expect((await agent.next()).text).toMatch(/\nNext: To go on, ask your user to turn on the toolset review\.$/);
});

test("the default tool list has pr_brief and pr_list, within 16 KB", async () => {
  const { tools } = await (await stack.agent("alice")).client.listTools();

  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["pr_brief", "pr_list"]));
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThanOrEqual(16_000);
});
