import { afterAll, afterEach, describe, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { codes, FAILING_LOG, playRun, type Result, stamped, WORKFLOW, withToolsets } from "./toolsets.ts";

const MINUTE = 60_000;

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const { sandbox } = stack;
const project = await stack.createRepo({ files: { ".github/workflows/ci.yml": WORKFLOW } });
const repo = project.name;
const sha = await project.push({ "a.txt": "1\n" });
const alice = await withToolsets(stack, "alice");

const failing = { conclusion: "failure", log: FAILING_LOG } as const;
const queued = () => sandbox.startRun({ repo, sha, workflow: "CI" });

describe("builds", () => {
  test("log gives the report of a failed check that is no Actions job", async () => {
    const pull = await project.openPull();
    await pull.check("lint", "failure", { output: { title: "1 error", summary: "No var, please." } });

    expect((await alice.build("log", pull.ref)).checks).toMatchObject([
      { name: "lint", untrusted: { report: "1 error\n\nNo var, please." } },
    ]);
  });

  test("a run's log is that of the job that failed, and can be searched and paged", async () => {
    const run = queued();
    await sandbox.reportJob(run, { name: "other", conclusion: "cancelled", log: stamped(["stopped"]) });
    const job = await sandbox.reportJob(run, {
      name: "test",
      ...failing,
      steps: [{ name: "Test", conclusion: "failure" }],
    });
    sandbox.finishRun(run);

    expect(await alice.build("log", { repo, run })).toMatchObject({
      job,
      failedStep: "Test",
      totalLines: 11,
      alsoFailed: [{ name: "other" }],
      untrusted: {
        log: "[line 5]\nRun npm test\n[line 8]\nFAIL sum.test.js\nAssertionError: expected -1 to be 3\n##[error]Process completed with exit code 1.",
      },
    });
    expect((await alice.build("log", { repo, job, search: "PACKAGES" })).matches).toBe(1);
    expect((await alice.build("log", { repo, job, offset: 10 })).untrusted.log).toBe("Post job cleanup.");
    expect((await alice.build("get", { repo, run })).jobs).toContainEqual({
      job,
      name: "test",
      state: "failure",
      failedStep: "Test",
    });
    expect((await alice.build("query", { repo, sha: sha.slice(0, 7), workflow: "ci.yml" })).items[0].run).toBe(run);
  });

  test("a pull request's log is that of the job that failed, among any number that its failure cancelled", async () => {
    const pull = await project.openPull();
    const run = sandbox.startRun({ repo, sha: pull.headSha, workflow: "CI" });
    const report = (name: string) => sandbox.reportJob(run, { name, conclusion: "cancelled" });
    for (let shard = 0; shard < 12; shard++) await report(`a ${shard}`);
    const job = await sandbox.reportJob(run, { name: "m", ...failing });
    for (let shard = 0; shard < 12; shard++) await report(`z ${shard}`);
    await stack.settle();

    expect(await alice.build("log", pull.ref)).toMatchObject({ job, state: "failure" });
    expect((await alice.build("log", pull.ref)).omitted).toBe("14 more failed jobs");
  });

  test("a job that is still running has no log, and a run that is not there says so", async () => {
    const job = await sandbox.reportJob(queued(), { name: "slow" });

    expect((await alice.build("log", { repo, job })).status).toBe("no-log");
    await expect(alice.build("log", { repo, run: job })).rejects.toThrow(`has no run ${job}`);
    await expect(alice.build("query", { repo, workflow: "no.yml" })).rejects.toThrow('has no workflow "no.yml"');
    await expect(alice.build("get", { repo, run: 1 })).rejects.toThrow("has no run 1");
    await expect(alice.build("log", { repo: "acme/widgets", job })).rejects.toThrow("has no Actions job");
  });

  test("a workflow that failed at startup says so, and does not ask for a job", async () => {
    const pull = await project.openPull();
    sandbox.failToStart({ repo, sha: pull.headSha });
    const run = queued();
    sandbox.finishRun(run, "startup_failure");

    for (const build of [pull.ref, { repo, run }]) {
      expect(await alice.build("log", build)).toEqual({
        status: "startup-failure",
        next: expect.stringContaining("before any job started"),
      });
    }
  });

  test("a failure in the middle of a 20 MB log is found, in about 4 KB", async () => {
    const noise = stamped(Array.from({ length: 10_000 }, (_, index) => `✓ handles error ${index} ${"·".repeat(25)}`));
    const half = Array<string>(10).fill(noise);
    const log = [...half, stamped(["TypeError: x is undefined"]), ...half, stamped(["##[error]Exit code 1."])];
    const { job } = await playRun(stack, { repo, sha }, { conclusion: "failure", log });

    const { untrusted, totalLines } = await alice.build("log", { repo, job });
    expect([totalLines, untrusted.log]).toEqual([200_002, expect.stringContaining("TypeError: x is undefined")]);
    expect(untrusted.log.length).toBeLessThan(4096);
  });

  test("problems pages through every check's annotations, and tests gives what the checks report", async () => {
    const pull = await project.openPull();
    const annotations = (name: string, length: number) =>
      Array.from({ length }, (_, index) => ({
        path: "a.js",
        start_line: index + 1,
        end_line: index + 1,
        annotation_level: "failure" as const,
        message: `${name} ${index}`,
      }));
    const [many, few] = [annotations("many", 70), annotations("few", 3)];
    const run = sandbox.startRun({ repo, sha: pull.headSha, workflow: "CI" });
    await sandbox.reportJob(run, { name: "lint", conclusion: "success", annotations: few });
    await sandbox.reportJob(run, { name: "test", conclusion: "failure", annotations: many });
    await pull.check("junit", "failure", { output: { title: "1 failed", summary: "sum adds" } });

    const first = await alice.build("problems", pull.ref);
    const second = await alice.build("problems", { repo, run, offset: first.nextOffset });
    const messages = [...first.items, ...second.items].map(({ untrusted }) => untrusted.message);
    expect([messages, second.nextOffset]).toEqual([[...many, ...few].map(({ message }) => message), undefined]);
    expect((await alice.build("tests", { repo, run })).items).toMatchObject([
      { name: "junit", untrusted: { report: "1 failed\n\nsum adds" } },
    ]);
  });

  test("changes_since_success goes back to the branch's last pass, or else to the default branch's", async () => {
    await playRun(stack, { repo, sha, branch: "main" }, { conclusion: "success" });
    const pull = await project.openPull({ files: { "one.txt": "1\n" } });
    const play = async (conclusion: "success" | "failure") =>
      (await playRun(stack, { repo, sha: pull.headSha, branch: pull.branch }, { conclusion })).run;
    const since = async (run: number) => alice.build("changes_since_success", { repo, run });

    const first = await play("failure");
    await play("success");
    expect((await since(first)).files).toEqual(["added one.txt +1 -0"]);
    expect((await since(await play("failure"))).status).toBe("same-commit");

    await pull.push({ "two.txt": "2\n" }, "Add two\n\nBecause.");
    expect(await since(await play("failure"))).toMatchObject({
      commits: [{ untrusted: { subject: "Add two" } }],
      files: ["added two.txt +1 -0"],
    });
  });

  /** A run ends a moment after GitHub accepts its cancelling. */
  async function cancel(run) {
    expect(await alice.build("cancel", { repo, run })).toEqual({ status: "cancelling" });
    await expect.poll(async () => (await alice.build("get", { repo, run })).state).toBe("cancelled");
  }

  const next = expect.stringContaining("Wait");

  test("rerun takes a pull request, and starts each of its failed runs", async () => {
    const pull = await project.openPull();
    expect(codes(await alice.build("rerun", pull.ref))).toEqual(["not-failed"]);

    const play = (workflow, jobs) => sandbox.playRun({ repo, sha: pull.headSha, workflow }, jobs);
    const runs = [await play("CI", { a: "failure", b: "failure" }), await play("Lint", { lint: "failure" })];
    const passed = await play("Docs", { docs: "success" });
    await stack.settle();

    const { status, run, others } = await alice.build("rerun", pull.ref);
    expect([status, [run, ...others.map((other) => other.run)].sort()]).toEqual(["started", runs]);

    const attemptOf = async (run) => (await alice.build("get", { repo, run })).attempt;
    expect(await Promise.all([...runs, passed].map(attemptOf))).toEqual([2, 2, 1]);
  });

  test("rerun starts failed CI once, cancel ends it, and neither approves a fork's run", async () => {
    const { run } = await playRun(stack, { repo, sha }, failing);

    expect(await alice.build("rerun", { repo, run })).toEqual({ status: "started", run, attempt: 2, next });
    expect(await alice.build("rerun", { repo, run })).toEqual({ status: "running", run, attempt: 2, next });
    await cancel(run);
    expect(await alice.build("cancel", { repo, run })).toEqual({ status: "already-over", state: "cancelled" });

    const unapproved = sandbox.startRun({ repo, sha, workflow: "CI", awaitsApproval: true });
    expect(codes(await alice.build("rerun", { repo, run: unapproved }))).toEqual(["awaiting-approval"]);
  });

  test("run waits for the person, is for the commit that they saw, and cannot be repeated through rerun", async () => {
    const { branch, push } = await project
      .openPull()
      .then((pull) => ({ branch: pull.branch, push: () => pull.push({ "b.txt": "1\n" }) }));
    const input = { repo, workflow: ".github/workflows/ci.yml", ref: branch, inputs: { dry: true } };
    const runs = async () => (await alice.build("query", { repo, branch })).items;

    const stale = await alice.build("run", input);
    await push();
    expect([(await alice.confirm(stale)).result.status, await runs()]).toEqual(["outdated", []]);

    const { shown, result } = await alice.confirm(await alice.build("run", input));
    expect(shown.passages).toEqual([{ label: "Input: dry", text: "true" }]);
    await cancel(result.run);

    const again = await alice.build("rerun", { repo, run: result.run });
    expect(await runs()).toMatchObject([{ run: result.run, attempt: 1 }]);
    await alice.confirm(again);
    expect(await runs()).toMatchObject([{ attempt: 2 }]);
  });

  test("check_spec takes a file as editors save it, and places each mistake", async () => {
    const check = (content: string) => alice.build("check_spec", { content });
    const firstError = async (content: string) => (await check(content)).errors[0];

    expect((await alice.build("check_spec", { repo, path: ".github/workflows/ci.yml" })).status).toBe("valid");
    expect((await check(`\uFEFF${WORKFLOW.replaceAll("\n", "\r\n")}`)).status).toBe("valid");
    expect(await firstError(WORKFLOW.replace("steps", "stepz"))).toMatchObject({ line: 6, column: 5 });
    expect((await firstError(`${WORKFLOW}    needs: build\n`)).untrusted.message).toMatch(/depend/);
    expect((await firstError(`${WORKFLOW}    if: secret.x\n`)).untrusted.message).toMatch(/secret/);
    for (const broken of [
      "",
      "on: [",
      "# nothing\n",
      "on: *nothing",
      "? \n: 1",
      "? [a]\n: 1",
      "on: !!binary aGk=",
      "[".repeat(25_000),
    ]) {
      expect((await check(broken)).status).toBe("invalid");
    }
    await expect(check("[".repeat(50_000))).rejects.toThrow("30000 YAML tokens");
  });

  test("check_spec takes anchors, and refuses those that would expand without end", async () => {
    const withMatrix = (...lines: string[]) =>
      alice.build("check_spec", {
        content: `${WORKFLOW}    strategy:\n      matrix:\n${lines.map((line) => `        ${line}\n`).join("")}`,
      });
    const nested = Array.from(
      { length: 12 },
      (_, level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`,
    );

    expect((await withMatrix("a0: &a0 [x]", "b: *a0")).status).toBe("valid");
    await expect(withMatrix("a0: &a0 [x]", ...nested)).rejects.toThrow("aliases expand");
    await expect(withMatrix("a: &a [*a]")).rejects.toThrow("aliases expand");
  });
});

describe("watches", () => {
  test("a build's watch fires once, through duplicate deliveries and a restart", async () => {
    const { agent, watch } = await withToolsets(stack, "alice");
    const run = queued();
    const { watchId } = await watch("start", { repo, run });
    expect((await watch("start", { repo, run })).watchId).toBe(watchId);

    await stack.restart();
    await stack.faults({ duplicateWebhooks: 1 });
    sandbox.finishRun(run, "success");
    await agent.next(/ended: success/);
    await stack.advance(2 * MINUTE);

    expect(await agent.drain()).toEqual([]);
    expect(agent.seen).toMatchObject([{ kind: "watch", ref: watchId }]);
    expect(await watch("list")).toEqual({ watches: [] });
  });

  test("it fires at once if the build is over, but not for the attempt before a rerun", async () => {
    const { agent, watch } = await withToolsets(stack, "alice");
    const { run } = await playRun(stack, { repo, sha }, failing);

    expect((await watch("start", { repo, run })).status).toBe("fired");
    expect(await agent.drain()).toMatchObject([{ text: expect.stringContaining("ended: failure") }]);
    expect((await watch("start", { repo, run, attempt: 2 })).status).toBe("watching");
  });

  test("the sweep finds what a lost delivery would have said", async () => {
    const { agent, watch } = await withToolsets(stack, "bob");
    const [run, pull] = [queued(), await project.openPull()];
    await watch("start", { repo, run });
    await watch("start", pull.ref);
    await stack.settle();

    await stack.faults({ dropWebhooks: 1 });
    sandbox.finishRun(run, "failure");
    await pull.close();
    await stack.advance(MINUTE + 1000);

    const texts = (await agent.drain()).map(({ text }) => text).sort();
    expect(texts).toEqual([expect.stringContaining("ended: failure"), `[Watch] ${repo}#${pull.number} is closed.`]);
  });

  test("a pull request wakes its author for feedback and its reviewer for a request, with none of their text", async () => {
    const [author, reviewer] = [await withToolsets(stack, "alice"), await withToolsets(stack, "carol")];
    const pull = await project.openPull({ title: "PLANTED" });
    await pull.check("test", "in_progress");
    const started = [await author.watch("start", pull.ref), await reviewer.watch("start", pull.ref)];
    expect(started.map(({ status }) => status)).toEqual(["watching", "watching"]);

    await pull.as(stack.bob).comment("PLANTED");
    await author.agent.next(/needs you: unanswered feedback from bob/);
    await stack.settle();
    expect(await reviewer.agent.drain()).toEqual([]);

    await stack.alice.rest(`POST /repos/${repo}/pulls/${pull.number}/requested_reviewers`, { reviewers: ["carol"] });
    await reviewer.agent.next(/your review is requested/);
    expect(JSON.stringify([author.agent.seen, reviewer.agent.seen])).not.toContain("PLANTED");
  });

  test("a reviewer is woken by an answer in their thread, and then by a push", async () => {
    const { agent, watch } = await withToolsets(stack, "bob");
    const pull = await project.openPull({ files: { "watched.txt": "1\n" } });
    const { id } = await pull.as(stack.bob).thread({ path: "watched.txt", line: 1, body: "Why?" });

    expect((await watch("start", pull.ref)).status).toBe("watching");
    await pull.reply(id, "Because.");
    await agent.next(/alice answered in a thread of yours/);

    await stack.advance(2000);
    expect((await watch("start", pull.ref)).status).toBe("watching");
    await pull.push({ "watched.txt": "2\n" });
    await agent.next(/its head moved/);
  });

  test("an agent holds 100, stops only its own, and loses the rest after a day", async () => {
    const { agent, watch } = await withToolsets(stack, "alice");
    const run = queued();
    const held: Result[] = [];
    for (let attempt = 1; attempt <= 100; attempt++) held.push(await watch("start", { repo, run, attempt }));
    await expect(watch("start", { repo, run: queued() })).rejects.toThrow("100 watches");

    const first = { watchId: held[0]?.watchId };
    expect([(await alice.watch("stop", first)).status, (await watch("stop", first)).status]).toEqual([
      "not-watching",
      "stopped",
    ]);
    sandbox.finishRun(run, "success");
    await stack.settle();
    expect([await agent.drain(), (await watch("list")).watches.length]).toEqual([[], 99]);

    await stack.advance(24 * 60 * MINUTE);
    expect((await agent.drain()).filter(({ text }) => text.includes("expired"))).toHaveLength(99);
    expect(await watch("list")).toEqual({ watches: [] });
  });
});
