import { afterAll, afterEach, describe, expect, onTestFinished, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { bearer, presenting, send, signInThroughGitHub } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const { sandbox } = stack;

async function signedInAgent(login, name) {
  const { headers } = await signInThroughGitHub(stack, login);
  const agent = await Agent.connect(stack.url, (await send(stack, "POST /api/tokens", headers, { name })).json.token);
  onTestFinished(() => agent.close());

  const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.quiet();
  await agent.drain();
  return { agent, pull, browser: headers };
}

async function loseRefresh() {
  await stack.faults({ loseResponses: 1 });
  await stack.advance(8 * HOUR);
  await stack.faults();
  await stack.evict();
  await stack.advance(MINUTE);
}

const statusOf = async (headers) => (await send(stack, "GET /api/me", headers)).status;

describe("when the answer to a refresh is lost", () => {
  test("agents are told once, are refused with the cure, and go on after a sign-in", async () => {
    const { agent, pull, browser } = await signedInAgent("bob", "sleeper");
    await loseRefresh();
    await pull.check("lint", "failure");
    await stack.advance(20 * MINUTE);

    const told = await agent.next(/suspended/);
    expect(told.text).toMatch(/pullwire dashboard/);
    await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(/suspended.*pullwire dashboard/);
    expect(await statusOf(browser)).toBe(401);

    await signInThroughGitHub(stack, "bob");
    await agent.next(/CI failed/);
    expect(await agent.call("pr_monitor", { action: "status", ...pull.ref })).toMatchObject({ status: "monitoring" });
    expect(agent.seen.filter(({ text }) => text.includes("is suspended"))).toHaveLength(1);
  });

  test("revoking the App still ends them", async () => {
    const { agent } = await signedInAgent("carol", "revoked-later");
    await loseRefresh();
    expect(await statusOf(bearer(agent))).toBe(200);

    sandbox.revokeAuthorization("carol");
    await stack.settle();
    await signInThroughGitHub(stack, "carol");
    expect(await statusOf(bearer(agent))).toBe(401);
  });
});

test.for([
  ["the next check of access", () => stack.advance(5 * MINUTE)],
  ["a new sign-in", () => signInThroughGitHub(stack, "carol")],
])("a revocation whose webhook is lost ends its agents at %s", async ([, notice]) => {
  const { agent } = await signedInAgent("carol", "revoked-unheard");
  await stack.faults({ dropWebhooks: 1 });
  sandbox.revokeAuthorization("carol");
  await stack.settle();

  await notice();
  expect(await statusOf(bearer(agent))).toBe(401);
});

describe("an organisation's own barriers", () => {
  const trade = (token) => send(stack, "POST /api/tokens", presenting(token), { name: "cli" });

  test("an outside collaborator gets in with a token", async () => {
    const token = sandbox.addUser("outsider");
    await stack.alice.rest(`PUT /repos/${(await stack.createRepo()).name}/collaborators/outsider`, {});

    expect(await trade(token)).toMatchObject({ status: 201 });
  });

  test("without single sign-on, sign-in, a call and the doctor name it and its cure", async () => {
    const agent = await stack.agent("mallory");
    sandbox.endSsoSession("acme", "mallory");

    expect((await signInThroughGitHub(stack, "mallory")).page).toMatch(/single sign-on.*revoke.*sign in again/is);
    expect((await trade(stack.mallory.token)).text).toMatch(/single sign-on.*Configure SSO/);
    await expect(agent.call("pr_status", { repo: "acme/gadgets", pr: 1 })).rejects.toThrow(/single sign-on/);
    expect((await send(stack, "GET /api/doctor/repository?repo=acme/gadgets", bearer(agent))).text).toMatch(/SSO/);
  });

  test("behind an IP allow list, sign-in, a call and the doctor name it and its cure", async () => {
    const [agent, { name }] = [await stack.agent("bob"), await stack.createRepo()];
    await stack.settle();
    sandbox.shutOutWorker("acme");
    const cure = /has an IP allow list.*pullwire serve/;

    expect((await trade(stack.bob.token)).text).toMatch(cure);
    await expect(agent.call("pr_status", { repo: name, pr: 1 })).rejects.toThrow(cure);
    expect((await send(stack, `GET /api/doctor/repository?repo=${name}`, bearer(agent))).text).toMatch(cure);
  });
});
