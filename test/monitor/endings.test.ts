import { afterAll, afterEach, expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;

const stack = await startStack();
const { alice, sandbox } = stack;
afterAll(() => stack.close());
afterEach(() => stack.faults());

/** An agent of bob's with a monitor and a watch on a pull request, and a watch on a build. */
async function waiting(options = {}) {
  const repo = await stack.createRepo();
  const pull = await repo.openPull();
  await pull.check("test", "in_progress");
  const run = sandbox.startRun({ repo: repo.name, sha: pull.headSha, workflow: "CI" });

  const agent = await stack.agent("bob", { toolsets: "all", ...options });
  const { monitorId } = await agent.call("pr_monitor", { action: "start", ...pull.ref });
  const onPull = await agent.call("github_watch", { action: "start", ...pull.ref });
  const onBuild = await agent.call("github_watch", { action: "start", repo: repo.name, run });
  await stack.settle();
  await agent.drain();

  return { repo, pull, agent, refs: [monitorId, onPull.watchId, onBuild.watchId].sort() };
}

async function expectEndings({ repo, agent, refs }, cause) {
  await stack.settle();
  const events = await agent.drain();

  expect(events.map(({ ref }) => ref).sort()).toEqual(refs);
  for (const event of events) expect(event).toMatchObject({ last: true, text: expect.stringMatching(cause) });
  expect(JSON.stringify(events)).not.toContain(repo.name);
}

test("a collaborator who is removed and added again is told once that each wait has ended", async () => {
  const scene = await waiting();

  await alice.rest(`DELETE /repos/${scene.repo.name}/collaborators/bob`);
  await stack.settle();
  await alice.rest(`PUT /repos/${scene.repo.name}/collaborators/bob`, { permission: "push" });
  await scene.pull.check("test", "failure");

  await expectEndings(scene, /has ended: this agent can no longer see its repository/);
});

test("pullwire wait for one pull request prints the ending that no longer names it", async () => {
  const { repo, pull, agent } = await waiting();
  const laptop = await Laptop.create(stack, agent.token);
  const wait = laptop.start(["wait", `${repo.name}#${pull.number}`, "--follow"]);
  await expect.poll(() => wait.stdout, { timeout: 20_000 }).toContain("current state");

  await alice.rest(`DELETE /repos/${repo.name}/collaborators/bob`);

  await expect.poll(() => wait.stdout, { timeout: 10_000 }).toMatch(/The monitor on pull request #1 .* has ended/);
});

test("a transfer to an owner without Pullwire ends each wait with an event", async () => {
  const scene = await waiting();
  sandbox.addOrg("elsewhere", "alice");

  await alice.rest(`POST /repos/${scene.repo.name}/transfer`, { new_owner: "elsewhere" });

  await expectEndings(scene, /has ended/);
});

test("a narrower token ends each wait with an event", async () => {
  const scene = await waiting({ name: "narrowed" });

  const agent = await stack.agent("bob", { name: "narrowed", repos: ["acme/widgets"] });
  agent.cursor = scene.agent.cursor;

  await expectEndings({ ...scene, agent }, /has ended/);
});

test("a last report that is read after access has gone says only that the monitor has ended", async () => {
  const scene = await waiting();
  await scene.pull.close();
  await stack.settle();

  await alice.rest(`DELETE /repos/${scene.repo.name}/collaborators/bob`);

  await expectEndings(scene, /has ended/);
});

test.each([
  ["when the webhook says so", 0],
  ["within five minutes when it is lost", 1],
])("archiving ends each wait %s, and no monitor starts after it", async (_when, dropWebhooks) => {
  const scene = await waiting();

  await stack.faults({ dropWebhooks });
  await alice.rest(`PATCH /repos/${scene.repo.name}`, { archived: true });
  if (dropWebhooks) await stack.advance(5 * MINUTE);

  await expectEndings(scene, /has ended: its repository was archived/);
  await expect(scene.agent.call("pr_monitor", { action: "start", ...scene.pull.ref })).rejects.toThrow("archived");
});

test("the pull requests of a revoked agent do not call its account back", async () => {
  const repo = await stack.createRepo();

  async function accountCallsToRevoke(count) {
    const agent = await stack.agent("carol", { name: "revoked" });
    for (let made = 0; made < count; made++) {
      await agent.call("pr_monitor", { action: "start", ...(await repo.openPull()).ref });
    }
    await stack.quiet();

    const before = (await stack.usage()).calls.Account;
    const headers = { authorization: `Bearer ${agent.token}` };
    await fetch(`${stack.url}/api/tokens/revoked`, { method: "DELETE", headers });
    await stack.settle();
    return (await stack.usage()).calls.Account - before;
  }

  const forOne = await accountCallsToRevoke(1);
  expect(await accountCallsToRevoke(8)).toBeLessThanOrEqual(forOne + 1);

  const headers = { authorization: `Bearer ${(await stack.agent("alice")).token}` };
  const { pulls } = await (await fetch(`${stack.url}/api/dashboard?repo=${repo.name}`, { headers })).json();
  expect(pulls.map(({ monitors }) => monitors)).toEqual(Array(9).fill([]));
});
