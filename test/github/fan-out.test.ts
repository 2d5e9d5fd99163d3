import { afterAll, afterEach, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../worker/core/time.ts";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const SWEEP = MINUTE + SECOND;
const READY = "ready-for-human-review";
const [MONITORED, OPEN] = [24, 30];

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const repo = await stack.createRepo({ policy: { debounceMinutes: 0 } });
const agent = await stack.agent("alice");
const headers = await personHeaders(stack, "alice");
const pulls = [];

for (let number = 0; number < OPEN; number++) {
  const pull = await repo.openPull({ files: { [`${number}.txt`]: "From the pull request\n" } });
  await pull.check("test", "success");
  if (number < MONITORED) await agent.call("pr_monitor", { action: "start", ...pull.ref });
  pulls.push(pull);
}
await stack.quiet();

const board = async () => (await (await fetch(`${stack.url}/api/dashboard`, { headers })).json()).pulls;

/** What the Worker does because of `act` alone. A sweep has just run, so the next is a minute away. */
async function costOf(act) {
  await stack.advance(SWEEP);
  await stack.quiet();
  await agent.drain();
  await stack.clearRequests();
  const logged = stack.logs.length;

  await act();
  await stack.quiet();

  const logs = stack.logs.slice(logged);
  return {
    requests: (await stack.requests()).length,
    read: [...new Set(logs.filter(({ event }) => event === "read").map(({ pr }) => pr))],
    labelled: logs.filter(({ event }) => event === "label").map(({ pr }) => pr),
    told: (await agent.drain()).map(({ text }) => text),
  };
}

test("a burst of pushes to the base is checked once, and reads, relabels and wakes nothing", async () => {
  const pushes = 10;
  const { requests, ...done } = await costOf(async () => {
    for (let push = 0; push < pushes; push++) await repo.push({ "base.txt": `${push}\n` });
  });

  expect(done).toEqual({ read: [], labelled: [], told: [] });
  expect(requests).toBeLessThanOrEqual(pushes + 5);
  expect((await board()).filter(({ mergeable }) => mergeable === "mergeable")).toHaveLength(OPEN);
});

test("a conflict reaches its agent, and only its own label goes", async () => {
  const { requests, read, labelled, told } = await costOf(() => repo.push({ "0.txt": "From the base\n" }));

  expect(told).toEqual([expect.stringMatching(/conflict/i)]);
  expect([read, labelled]).toEqual([[], [pulls[0].number]]);
  expect(requests).toBeLessThanOrEqual(7);
});

test.for([
  ["monitored", 1],
  ["not watched", OPEN - 1],
])("pr_status of one that is %s does not answer from before the last of several pushes", async ([, number]) => {
  const pull = pulls[number];
  await repo.push({ "base.txt": `Before ${number}\n` });
  await stack.settle();
  expect((await agent.call("pr_status", pull.ref)).mergeable).not.toBe("conflicting");

  await repo.push({ [`${number}.txt`]: "From the base\n" });
  await stack.settle();
  expect(await agent.call("pr_status", pull.ref)).toMatchObject({ ready: false, mergeable: "conflicting" });
});

test("a failure is no longer said to be the base's too once the base has moved on", async () => {
  const failing = [pulls[2], pulls[OPEN - 2]];
  const details = async () =>
    (await board()).flatMap(({ blockers }) =>
      blockers.filter(({ code }) => code === "ci-failing").map(({ detail }) => detail),
    );

  await pulls[2].check("lint", "failure", { sha: await repo.push({ "base.txt": "Broken\n" }) });
  for (const pull of failing) await pull.check("lint", "failure");
  await stack.quiet();
  expect(await details()).toEqual(failing.map(() => 'CI failed: "lint" (also fails on the base)'));

  const { read } = await costOf(() => repo.push({ "base.txt": "Mended\n" }));
  expect(read).toEqual([]);
  expect(await details()).toEqual(failing.map(() => 'CI failed: "lint"'));
});

test.for([
  ["by its webhook", {}, () => stack.quiet()],
  ["by the sweep, when its webhook is lost", { dropWebhooks: 1 }, () => stack.advance(SWEEP)],
])("a check that fails on the base later, and then passes, is noticed %s", async ([, faults, wait]) => {
  const blaming = async () => (await board()).filter(({ blockers }) => /also fails/.test(blockers[0]?.detail));
  const sha = await repo.push({ "base.txt": `${Object.keys(faults)}\n` });
  await stack.advance(SWEEP);
  await stack.quiet();
  const logged = stack.logs.length;

  for (const [conclusion, count] of Object.entries({ failure: 2, success: 0 })) {
    await stack.faults(faults);
    await pulls[2].check("lint", conclusion, { sha });
    await stack.faults();
    await wait();
    await stack.quiet();
    expect(await blaming()).toHaveLength(count);
  }
  expect(stack.logs.slice(logged).filter(({ event }) => event === "read")).toEqual([]);
});

test("the sweep also notices a failure on a base that is another pull request's branch", async () => {
  const parent = await repo.openPull({ files: { "parent.txt": "Parent\n" } });
  const child = await repo.openPull({ files: { "child.txt": "Child\n" }, base: parent.branch });
  await child.check("build", "failure");
  await stack.advance(SWEEP);
  await stack.quiet();

  await stack.faults({ dropWebhooks: 1 });
  await parent.check("build", "failure");
  await stack.faults();
  await stack.advance(SWEEP);
  await stack.quiet();

  const { blockers } = (await board()).find(({ number }) => number === child.number);
  expect(blockers).toContainEqual({ code: "ci-failing", detail: 'CI failed: "build" (also fails on the base)' });
  for (const pull of [child, parent]) await pull.close();
});

test("a conflict is found though GitHub first shows the base as it was", async () => {
  const { told } = await costOf(async () => {
    await stack.faults({ dropWebhooks: 1 });
    await stack.deliver("push", {
      ref: "refs/heads/main",
      after: "f".repeat(40),
      repository: await stack.alice.rest(`GET /repos/${repo.name}`),
    });
    await stack.advance(2.5 * SECOND);
    await repo.push({ "3.txt": "From the base\n" });
  });

  expect(told).toEqual([expect.stringMatching(/conflict/i)]);
});

test("the first sweep after an outage reads only what changed", async () => {
  const { read, told } = await costOf(async () => {
    await stack.faults({ failRequests: 1, dropWebhooks: 1 });
    await pulls[4].check("lint", "failure");
    for (let sweep = 0; sweep < 2; sweep++) await stack.advance(SWEEP);

    await stack.faults();
    await stack.advance(SWEEP);
  });

  expect(read).toEqual([pulls[4].number]);
  expect(told).toContainEqual(expect.stringContaining("CI failed"));
  expect(await agent.call("pr_status", pulls[5].ref)).toMatchObject({
    ready: true,
    next: "Wait for alice to review or merge it.",
  });
});

test("a change of the policy applies to every pull request, and reads none", async () => {
  const policy = "debounceMinutes: 0\nignoreChecks: [lint]\n";
  const { read, labelled } = await costOf(() => repo.push({ ".github/pullwire.yml": policy }));

  expect([read, labelled.sort()]).toEqual([[], [pulls[2].number, pulls[4].number]]);
  expect(await pulls[2].labels()).toEqual([READY]);
  expect((await board()).find(({ number }) => number === pulls[OPEN - 2].number).ready).toBe(true);
});

test("a freeze reads no pull request", async () => {
  const { requests, read } = await costOf(() =>
    fetch(`${stack.url}/api/freeze`, {
      method: "POST",
      headers: { authorization: `Bearer ${agent.token}`, "content-type": "application/json" },
      body: JSON.stringify({ target: repo.name, reason: "A release" }),
    }),
  );
  const detail = await fetch(`${stack.url}/api/dashboard/pulls/${repo.name}/${pulls[6].number}`, { headers });

  expect(read).toEqual([]);
  expect(requests).toBeLessThanOrEqual(5);
  expect(await detail.text()).toContain("A release");
});

test("a newly required check holds up every pull request, and reads none", async () => {
  const { read } = await costOf(() =>
    stack.alice.rest(`POST /repos/${repo.name}/rulesets`, {
      name: "main",
      enforcement: "active",
      conditions: { ref_name: { include: ["~DEFAULT_BRANCH"] } },
      rules: [
        {
          type: "required_status_checks",
          parameters: { strict_required_status_checks_policy: false, required_status_checks: [{ context: "build" }] },
        },
      ],
    }),
  );

  expect(read).toEqual([]);
  expect((await board()).filter(({ ci }) => ci === "pending")).toHaveLength(OPEN);
});
