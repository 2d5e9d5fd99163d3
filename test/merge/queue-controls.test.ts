import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { selfReviewTexts } from "../review/scene.ts";
import { personHeaders } from "../support/browser.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { MINUTE, QueueScene } from "./queue-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

// Together they would pass GitHub's limit on writes in a minute.
afterEach(async () => {
  await stack.faults();
  await stack.advance(MINUTE + 5000);
});

const alice = await personHeaders(stack, "alice");
const bearer = ({ token }) => ({ authorization: `Bearer ${token}` });
const numbers = (items) => items.map(({ number }) => number);

const get = async (path, headers = alice) => (await fetch(stack.url + path, { headers })).json();
const queueOf = async ({ repo }) => (await get(`/api/queues?repo=${repo.name}`)).queues[0];
const boardOf = ({ repo }) => get(`/api/dashboard?repo=${repo.name}`);

async function change(action, body, headers = alice) {
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`${stack.url}/api/queues/${action}`, request);

  return { status: response.status, ...(await response.json()) };
}

async function findingsOf({ repo }) {
  const { findings } = await get(`/api/doctor/repository?repo=${repo.name}`);

  return findings.filter(({ check }) => check === "merge queue");
}

async function queued(changes) {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(changes);
  await scene.enqueue(pulls);

  return { scene, pulls, repo: scene.repo.name };
}

test("a queue shows its line, its search for a culprit, who left, and what each merge cost", async () => {
  const { scene, repo } = await queued([..."abcdef"].map((name) => ({ [`${name}.ts`]: "export {};\n" })));
  await stack.advance(2 * MINUTE);

  const testing = await queueOf(scene);
  expect(testing).toMatchObject({ base: "main", batches: [{ state: "running", members: [1, 2, 3, 4, 5, 6] }] });
  expect(testing.members[1]).toMatchObject({
    number: 2,
    position: 2,
    state: "testing",
    by: expect.stringMatching(/^alice\//),
    batch: testing.batches[0].pull.number,
    estimate: expect.any(String),
  });
  expect(testing.members[1].waitedMs).toBeGreaterThanOrEqual(2 * MINUTE);

  await scene.runCi("a.ts", "d.ts");
  await scene.runCi("a.ts", "d.ts");
  const { search, batches } = await queueOf(scene);
  expect(search.suspects).toEqual([3, 4]);
  expect([...search.results, ...batches].map(({ members, state }) => `${members} ${state}`).toSorted()).toEqual([
    "1,2 passed",
    "1,2,3,4 failed",
    "1,2,3,4,5,6 failed",
    "3 running",
  ]);

  while ((await scene.batches()).length > 0) await scene.runCi("a.ts", "d.ts");
  const { members, departures } = await queueOf(scene);
  expect([members, numbers(departures)]).toEqual([[], [6, 5, 4, 3, 2, 1]]);
  expect(departures.filter(({ kind }) => kind !== "merged")).toMatchObject([
    { number: 4, kind: "failed", detail: expect.stringContaining('"test" failed') },
  ]);

  const atOnce = await scene.repo.openPull();
  await atOnce.check("test", "success");
  await scene.enqueue([atOnce]);

  const [last, ...waited] = (await get(`/api/dashboard/merges?repo=${repo}`)).merges;
  expect(last).toMatchObject({ number: atOnce.number, gate: { waitedMs: 0, ciRuns: 0 } });
  expect(waited.map(({ gate }) => gate.waitedMs >= 2 * MINUTE && gate.ciRuns > 0)).toEqual(Array(5).fill(true));

  const { total } = await get(`/api/dashboard/activity?repo=${repo}`);
  expect(total.meanCiRuns).toBeCloseTo(scene.runs.length / 6);
  expect(total.medianQueueMs).toBeGreaterThanOrEqual(2 * MINUTE);
});

test("the list has the queues in use, asks GitHub nothing, and its changes are announced", async () => {
  const socket = new WebSocket(`${stack.url.replace("http", "ws")}/api/dashboard/live?owner=acme`, { headers: alice });
  const announced = [];
  socket.onmessage = ({ data }) => announced.push(...(JSON.parse(data).queues ?? []));
  onTestFinished(() => socket.close());

  const { scene, repo } = await queued(1);
  const listed = async () => (await get("/api/queues")).queues.map((queue) => queue.repo);
  await expect.poll(() => announced).toContain(repo);

  await stack.evict();
  await boardOf(scene);
  await listed();
  await stack.quiet();
  await stack.clearRequests();
  expect(await listed()).toContain(repo);
  expect(await stack.requests()).toEqual([]);

  await scene.runCi();
  await stack.advance(61 * MINUTE);
  expect(await listed()).not.toContain(repo);
  expect(await queueOf(scene)).toMatchObject({ departures: [{ number: 1, kind: "merged" }] });
});

test("the board, the pull request's page and the doctor tell a queue that moves from one that is stuck", async () => {
  const { scene, repo } = await queued(2);
  const queue = { position: 2, length: 2, state: "testing" };

  const moving = await boardOf(scene);
  expect(moving.pulls).toMatchObject([{ number: 1 }, { state: "queued", queue }]);
  expect(moving.counts).toMatchObject({ queued: { total: 2, stalled: 0 }, person: { total: 0 }, ready: { total: 0 } });
  expect(await get(`/api/dashboard/pulls/${repo}/2`)).toMatchObject({ state: "queued", queue });
  expect(await findingsOf(scene)).toMatchObject([{ status: "ok" }]);

  await stack.advance(6 * MINUTE);
  await stack.quiet();
  const cure = expect.stringContaining("mergeQueue: false");
  const stuck = await queueOf(scene);
  expect(stuck).toMatchObject({ problem: { code: "batch-ci-missing", cure }, batches: [{ state: "stuck" }] });
  expect((await boardOf(scene)).pulls[0]).toMatchObject({ state: "queued", stalled: { code: "queue-stuck" } });
  expect(await findingsOf(scene)).toMatchObject([
    { status: "fail", detail: expect.stringContaining("main"), fix: cure },
  ]);

  expect(await change("resume", { repo })).toMatchObject({ bases: ["main"] });
  await stack.quiet();
  expect((await queueOf(scene)).batches[0].pull).not.toEqual(stuck.batches[0].pull);
  expect((await boardOf(scene)).counts.queued).toEqual({ total: 2, stalled: 0 });
});

test("only a maintainer changes a queue, only a person resumes it, and bad input changes nothing", async () => {
  const { scene, repo } = await queued(2);
  const bob = await personHeaders(stack, "bob");
  const before = await queueOf(scene);

  for (const action of ["pause", "resume", "first", "remove"]) {
    const body = ["first", "remove"].includes(action) ? { repo, pr: 2 } : { repo };

    expect(await change(action, body, bob)).toMatchObject({ status: 403, error: expect.stringContaining("maintain") });
    expect(await change(action, body, { ...alice, origin: "https://example.com" })).toMatchObject({ status: 403 });
    expect(await change(action, { ...body, now: true })).toMatchObject({ status: 400 });
  }
  expect(await change("resume", { repo }, bearer(scene.agent))).toMatchObject({ status: 401 });
  expect(await change("pause", { repo, base: "mian" })).toMatchObject({ status: 404 });
  expect(await change("remove", { repo, pr: 99 })).toEqual({ status: 404, error: "#99 is not in a merge queue." });

  const [after] = (await get(`/api/queues?repo=${repo}`, bob)).queues;
  expect([after.paused, numbers(after.members), after.batches]).toEqual([undefined, [1, 2], before.batches]);
});

test("what is paused or taken out while GitHub is down does not merge after it", async () => {
  const { scene, pulls, repo } = await queued(2);
  const [batch] = await scene.batches();
  await boardOf(scene);

  await stack.faults({ failRequests: 1 });
  await stack.advance(6 * MINUTE);
  await batch.pull.check("test", "success");
  expect(await change("pause", { repo })).toEqual({ status: 200, repo, bases: ["main"] });
  expect(await change("remove", { repo, pr: 1 }, bearer(scene.agent))).toMatchObject({ status: 200 });
  expect(await change("resume", { repo })).toMatchObject({ status: 502 });
  expect(await change("first", { repo, pr: 2 })).toMatchObject({ status: 502 });

  await stack.faults();
  for (const minutes of [15, 1]) await stack.advance(minutes * MINUTE);
  expect(await scene.merged(pulls)).toEqual([false, false]);
  expect(await queueOf(scene)).toMatchObject({ paused: { by: "alice" }, members: [{ number: 2, state: "paused" }] });
  expect(await findingsOf(scene)).toMatchObject([
    { status: "warn", fix: expect.stringContaining(`pullwire queue resume ${repo}`) },
  ]);

  await change("resume", { repo });
  await stack.quiet();
  await scene.runCi();
  expect([scene.runs, await scene.merged(pulls)]).toEqual([[[2]], [false, true]]);
});

test("one that is taken out stays out, though it was about to leave for a reason that passes", async () => {
  const { scene, pulls, repo } = await queued(1);
  const [pull] = pulls;

  // Until this comment is written, the pull request cannot hear from the queue.
  await stack.clearRequests();
  await stack.faults({ latencyMs: 1500 });
  const writing = scene.agent.call("pr_self_review", { ...pull.ref, reviewedSha: pull.headSha, ...selfReviewTexts });
  await expect.poll(async () => (await stack.requests()).some(({ path }) => path.endsWith("/comments"))).toBe(true);
  await stack.faults();

  expect(await change("remove", { repo, pr: 1 })).toMatchObject({ status: 200 });
  await pull.addLabel("hold");
  await writing;
  await stack.quiet();
  await pull.removeLabel("hold");
  await stack.quiet();
  await scene.runCi();

  expect(await scene.merged(pulls)).toEqual([false]);
  await scene.agent.next(({ text }) => text.includes("will not be merged automatically any more"));
});

test("the command line shows, reorders, pauses and resumes a queue", async () => {
  const { scene, pulls, repo } = await queued(3);
  const laptop = await Laptop.create(stack, scene.agent.token);
  const run = (...args) => laptop.run(["queue", ...args], { GITHUB_TOKEN: stack.alice.token });

  expect(await run("first", "3")).toMatchObject({ code: 1, stderr: expect.stringContaining("Pass repo") });
  expect((await run("first", `${repo}#3`)).stdout).toBe(`${repo}#3 is first in the queue of main.\n`);
  await laptop.checkOut(pulls[1]);
  expect((await run("remove")).stdout).toBe(`${repo}#2 is out of the queue of main.\n`);
  expect(await run("remove", "2")).toMatchObject({ code: 1, stderr: expect.stringContaining("not in a merge queue") });

  await stack.quiet();
  expect((await run("pause")).stdout).toContain(`Merges into main of ${repo} are paused.`);
  await scene.runCi();
  expect([scene.runs, await scene.merged(pulls)]).toEqual([[[3, 1]], [false, false, false]]);
  expect((await run("--repo", repo)).stdout).toMatch(/2 waiting\nPaused by alice\/.*\n1 +#3 +paused.*\n2 +#1 +paused/s);

  expect((await run("resume", "--with-token")).stdout).toBe(`Merges into main of ${repo} go on.\n`);
  await stack.quiet();
  const { queues } = JSON.parse((await run("--json", "--repo", repo)).stdout);
  expect(queues[0].departures.map(({ number, kind }) => `${number} ${kind}`)).toEqual([
    "1 merged",
    "3 merged",
    "2 removed",
  ]);
});
