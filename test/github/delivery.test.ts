import examples from "@octokit/webhooks-examples" with { type: "json" };
import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const READY = "ready-for-human-review";
const SWEEP = 61_000;
const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

async function monitored(checks = { test: "in_progress" }, policy = {}) {
  // What one test leaves failing would otherwise get its comment while another counts requests.
  const repo = await stack.createRepo({ policy: { debounceMinutes: 0, stallComment: false, ...policy } });
  const pull = await repo.openPull();
  for (const [name, state] of Object.entries(checks)) await pull.check(name, state);

  const agent = await stack.agent("alice");
  await agent.call("pr_monitor", { action: "start", ...pull.ref, announceOnStart: false });
  await stack.quiet();
  await stack.clearRequests();

  return { repo, pull, agent };
}

const readsOf = (pull) =>
  stack.logs.filter(({ event, repo, pr }) => event === "read" && repo === pull.repo && pr === pull.number).length;

async function checkPayload(pull, run) {
  const repository = await stack.alice.rest(`GET /repos/${pull.repo}`);
  return {
    action: "completed",
    repository,
    check_run: { id: 1, name: "test", status: "completed", head_sha: pull.headSha, ...run },
  };
}

test.for([
  ["a wrong signature", "{}", { "x-hub-signature-256": `sha256=${"0".repeat(64)}` }, 401],
  ["a signature that is not hex", "{}", { "x-hub-signature-256": "sha256=zz" }, 401],
  ["no signature", "{}", { "x-hub-signature-256": "" }, 401],
  ["a body that is not JSON", "{", {}, 400],
  ["an empty body with a wrong signature", "", { "x-hub-signature-256": `sha256=${"0".repeat(64)}` }, 401],
  ["JSON that is not that event", '{"action":"opened"}', {}, 400],
  ["a body over 4 MB", JSON.stringify({ padding: "x".repeat(4_200_000) }), {}, 413],
  ["an event that we do not use", "{}", { "x-github-event": "star" }, 202],
  ["an event named like a property", "{}", { "x-github-event": "constructor" }, 202],
])("%s gets its status", async ([, body, headers, status]) => {
  expect((await stack.deliver("pull_request", body, headers)).status).toBe(status);
});

test("with no secret, everything is refused and /health says why", async () => {
  const bare = await startStack({ bindings: { GITHUB_WEBHOOK_SECRET: "" } });

  try {
    expect((await bare.deliver("ping", {})).status).toBe(503);
    expect(await (await fetch(`${bare.url}/health`)).json()).toMatchObject({
      ok: false,
      missing: ["GITHUB_WEBHOOK_SECRET"],
    });
  } finally {
    await bare.close();
  }
});

// This comes before any monitor, so that the sweep is all the traffic and its size is known.
test("the sweep keeps to queries that GitHub can answer in time, and later tries larger ones", async () => {
  const repo = await stack.createRepo();
  for (let made = 0; made < 4; made++) await repo.openPull();
  await trafficOf(1);
  await stack.faults({ timeOutAboveNodes: 600 });

  expect(await trafficOf(1)).toEqual(["/graphql 504", "/graphql 200", "/graphql 200"]);
  expect(await trafficOf(1)).toEqual(["/graphql 200", "/graphql 200"]);

  await stack.faults();
  for (let doublings = 0; doublings < 5; doublings++) await stack.advance(31 * SWEEP);
  expect(await trafficOf(1)).toEqual(["/graphql 200"]);
});

test("a form-encoded check event that names no pull request is found by its SHA", async () => {
  const { pull, agent } = await monitored();
  await stack.faults({ dropWebhooks: 1 });
  const { id } = await pull.check("test", "failure");

  const payload = JSON.stringify(await checkPayload(pull, { id, conclusion: "failure", pull_requests: [] }));
  await stack.deliver("check_run", String(new URLSearchParams({ payload })), {
    "content-type": "application/x-www-form-urlencoded",
  });
  await agent.next(/CI failed/);
});

test("a check event that lists another repository's pull request is ignored", async () => {
  const { pull } = await monitored();
  const foreign = [{ number: pull.number, base: { repo: { id: 999_999 } } }];

  await stack.deliver(
    "check_run",
    await checkPayload(pull, { conclusion: "failure", head_sha: "f".repeat(40), pull_requests: foreign }),
  );
  await stack.settle();
  expect(await stack.requests()).toEqual([]);
});

test("a payload never grants readiness", async () => {
  const { pull, agent } = await monitored({});
  const { id } = await pull.check("test", "in_progress");
  await stack.settle();

  await stack.deliver("check_run", await checkPayload(pull, { id, conclusion: "success" }));
  await stack.settle();
  expect(await agent.call("pr_status", pull.ref)).toMatchObject({ ready: false, ci: "pending" });
});

test("a push with 50 checks takes four reads at most", async () => {
  const { pull, agent } = await monitored();
  const names = Array.from({ length: 50 }, (_, index) => `job ${index}`);
  const before = readsOf(pull);

  await pull.push({ "b.txt": "b\n" });
  await expect.poll(async () => (await agent.call("pr_status", pull.ref)).headSha).toBe(pull.headSha);
  for (const name of names) await pull.check(name, "queued");
  await stack.advance(SWEEP);
  for (const name of names.slice(0, 25)) await pull.check(name, "success");
  await stack.advance(SWEEP);
  for (const name of names.slice(25)) await pull.check(name, "success");

  await agent.next(/now ready/);
  expect(readsOf(pull) - before).toBeLessThanOrEqual(4);
});

test("the echo of our own label causes no read and no further write", async () => {
  const { pull } = await monitored();
  const before = readsOf(pull);
  await stack.faults({ duplicateWebhooks: 1, latencyMs: 20 });

  await pull.check("test", "success");
  await expect.poll(() => pull.labels()).toEqual([READY]);
  await stack.advance(1000);

  expect((await stack.requests()).filter(({ path }) => path.includes("/issues/"))).toHaveLength(1);
  expect(readsOf(pull) - before).toBe(1);
});

test("deliveries that are doubled and out of order end in the state that GitHub has", async () => {
  const { pull, agent } = await monitored({ test: "success" });
  await stack.faults({ duplicateWebhooks: 1, reorderWebhooks: 1 });

  for (const state of ["closed", "open", "closed", "open"]) await pull.update({ state });
  await pull.check("test", "failure");
  await pull.check("test", "success");
  await stack.settle();

  await expect.poll(() => agent.call("pr_status", pull.ref)).toMatchObject({ ready: true, ci: "passing" });
});

test.for([
  ["a close", (pull) => pull.close(), /Closed without merging/],
  ["a failure", (pull) => pull.check("test", "failure"), /CI failed/],
  ["the last check", (pull) => pull.check("test", "success"), /now ready/],
])("the sweep finds %s whose delivery was lost", async ([, change, report]) => {
  const { pull, agent } = await monitored();
  await stack.faults({ dropWebhooks: 1 });
  await change(pull);

  await stack.advance(SWEEP);
  await agent.next(report);
});

test("the sweep finds the last check that counts while an ignored one runs on", async () => {
  const { pull, agent } = await monitored({ test: "in_progress", slow: "in_progress" }, { ignoreChecks: ["slow"] });
  await stack.faults({ dropWebhooks: 1 });
  await pull.check("test", "success");

  await stack.advance(SWEEP);
  await agent.next(/now ready/);
});

test("the sweep finds that a write of ours was undone, though GitHub then looks as it did before", async () => {
  const { pull, agent } = await monitored();
  await stack.faults({ dropWebhooks: 1 });

  // Within one second, so that `updatedAt` is the same at the read and at the end.
  await stack.advance(1000 - (stack.now() % 1000));
  await pull.check("test", "success");
  await pull.addLabel("docs");
  await agent.call("pr_monitor", { action: "feedback", ...pull.ref });
  await expect.poll(() => pull.labels()).toContain(READY);
  await stack.bob.rest(`DELETE /repos/${pull.repo}/issues/${pull.number}/labels/${READY}`);

  await stack.advance(SWEEP);
  await agent.next(/a person removed the ready label/);
});

test("an outage in which no webhook comes is noticed too", async () => {
  const { pull, agent } = await monitored();
  await stack.faults({ failRequests: 1 });
  for (let sweeps = 0; sweeps < 2; sweeps++) await stack.advance(SWEEP);
  expect((await agent.call("pr_status", pull.ref)).stale).toContain("last snapshot");

  await stack.faults();
  expect((await agent.call("pr_status", pull.ref)).stale).toBeUndefined();
  for (let sweeps = 0; sweeps < 2; sweeps++) await stack.advance(SWEEP);
});

async function trafficOf(sweeps) {
  await stack.quiet();
  await stack.clearRequests();
  for (let made = 0; made < sweeps; made++) await stack.advance(SWEEP);

  return stack.sandbox.traffic().map(({ path, status }) => `${path} ${status}`);
}

test("five quiet minutes take five sweeps, and one access check for all of a person's repositories", async () => {
  await monitored();
  await monitored();
  await trafficOf(3);

  expect(await trafficOf(5)).toEqual(Array(6).fill("/graphql 200"));
});

test.for([
  ["an outage", { failRequests: 1 }],
  ["a rate limit", { rateLimited: true }],
  ["a secondary rate limit", { secondaryRateLimited: true }],
  ["partial replies", { failFields: ["Commit.statusCheckRollup"] }],
])("during %s the last snapshot is given as such, and work resumes unaided", async ([, faults]) => {
  const { pull, agent } = await monitored();
  await stack.faults(faults);
  await pull.check("test", "failure");
  await stack.settle();

  const status = await agent.call("pr_status", pull.ref);
  expect(status).toMatchObject({ ci: "pending", stale: expect.stringContaining("last snapshot") });

  await stack.faults();
  await agent.next(/CI failed/);
});

test("nothing is asked of GitHub while it has told us to wait", async () => {
  const { pull, agent } = await monitored();
  await stack.faults({ secondaryRateLimited: true });
  await pull.check("test", "failure");
  await stack.settle();
  await stack.faults();
  await agent.next(/CI failed/);

  const traffic = stack.sandbox.traffic();
  const refusal = traffic.findLast(({ status }) => status === 403);
  expect(traffic[traffic.indexOf(refusal) + 1].start - refusal.start).toBeGreaterThanOrEqual(1900);
});

test("every list is read to its end", async () => {
  const { pull, agent } = await monitored({});
  await stack.faults({ dropWebhooks: 1 });
  for (let index = 0; index < 105; index++) {
    await pull.check(`job ${index}`, index === 104 ? "failure" : "success");
    await pull.as(index === 104 ? stack.bob : stack.actor("ci[bot]")).comment(`Comment ${index}`);
  }
  await stack.advance(SWEEP);

  const { blockers } = await agent.call("pr_status", pull.ref);
  expect(blockers).toMatchObject([{ detail: 'CI failed: "job 104"' }, { code: "feedback" }]);
});

test("every recorded payload is taken", async () => {
  const refused = [];
  for (const { name, examples: payloads } of examples) {
    for (const payload of payloads) {
      const { status } = await stack.deliver(name, payload);
      if (status !== 202) refused.push(`${name}.${payload.action}: ${status}`);
    }
  }

  expect(examples.flatMap((event) => event.examples)).toHaveLength(329);
  expect(refused).toEqual([]);
});
