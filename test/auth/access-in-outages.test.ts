import { afterAll, afterEach, expect, test } from "vitest";
import { bearer, presenting, send } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;

const stack = await startStack();
const { alice, sandbox } = stack;
afterAll(() => stack.close());
afterEach(() => stack.faults());

test("freezing an owner whose repositories were never listed says that GitHub cannot be asked", async () => {
  const agent = await stack.agent("alice");
  await stack.faults({ failRequests: 1 });

  const freeze = await send(stack, "POST /api/freeze", bearer(agent), { target: "acme", reason: "release" });

  expect(freeze).toMatchObject({ status: 502, json: { error: expect.stringContaining("GitHub") } });
  expect((await send(stack, "GET /api/tokens", bearer(agent))).status).toBe(200);
});

test("an older yes does not outrank a newer list that leaves the repository out", async () => {
  const [pull, other] = [await (await stack.createRepo()).openPull(), await stack.createRepo()];
  const agent = await stack.agent("carol");
  await agent.call("pr_status", pull.ref);

  await stack.faults({ dropWebhooks: 1 });
  await alice.rest(`DELETE /repos/${pull.repo}/collaborators/carol`);
  await stack.advance(6 * MINUTE);
  await send(stack, "GET /api/freezes", bearer(agent));

  // A change to any other repository expires the list.
  await stack.faults();
  await alice.rest(`DELETE /repos/${other.name}/collaborators/carol`);
  await stack.settle();
  await stack.faults({ failRequests: 1 });

  await expect(agent.call("pr_monitor", { action: "unmark_ready", ...pull.ref })).rejects.toThrow("503");
});

test("a repository whose access cannot be renewed does not delay the ending in another", async () => {
  const [failing, lost] = [await (await stack.createRepo()).openPull(), await (await stack.createRepo()).openPull()];
  const agent = await stack.agent("bob");
  await agent.call("pr_monitor", { action: "start", ...failing.ref });
  const { monitorId } = await agent.call("pr_monitor", { action: "start", ...lost.ref });
  const { node_id } = await alice.rest(`GET /repos/${failing.repo}`);

  await stack.faults({ failMatching: [node_id, `/repos/${failing.repo}`] });
  for (let retries = 0; retries < 10; retries++) await stack.advance(15 * MINUTE);
  await alice.rest(`DELETE /repos/${lost.repo}/collaborators/bob`);
  await stack.quiet();

  expect((await agent.drain()).filter(({ last }) => last)).toMatchObject([{ ref: monitorId }]);
});

test("an installation that fails does not fail a sign-in that another allows", async () => {
  sandbox.addOrg("broken", "alice");
  await stack.faults({ dropWebhooks: 1 });
  await alice.rest("POST /orgs/broken/repos", { name: "app", private: true, auto_init: true });
  const dana = sandbox.addUser("dana");
  await alice.rest("PUT /repos/broken/app/collaborators/dana", { permission: "push" });
  await stack.faults({ dropWebhooks: 1, failMatching: [`/app/installations/${sandbox.install("broken")}/`] });
  const signIn = (token) => send(stack, "POST /api/sign-in-links", presenting(token), {});

  expect((await signIn(sandbox.users.alice.github)).json).toHaveProperty("url");
  expect((await signIn(dana)).status).toBe(502);
});
