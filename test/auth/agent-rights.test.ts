import { afterAll, afterEach, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { bearer, presenting, send } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const [one, other] = [await stack.createRepo(), await stack.createRepo()];
const person = await personHeaders(stack, "alice");
const change = (name, rights, headers = person) => send(stack, `PATCH /api/tokens/${name}`, headers, rights);

async function rightsOf(agent) {
  const { scopes, repos } = (await send(stack, "GET /api/me", bearer(agent))).json;

  return { scopes, repos };
}

test("an agent keeps its token and its monitors when it gains a right, and loses the monitors with one", async () => {
  const pull = await one.openPull();
  const agent = await stack.agent("alice", { name: "growing", scopes: ["read", "write"], repos: [one.name] });
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  const monitors = async () => (await send(stack, "GET /api/tokens", person)).json.agents[0].monitors;

  await change("growing", { scopes: ["merge"] });
  expect(await rightsOf(agent)).toEqual({ scopes: ["read", "write", "merge"], repos: [one.name] });
  await change("growing", { repos: null });
  expect((await rightsOf(agent)).repos).toBeUndefined();
  expect(await monitors()).toHaveLength(1);

  await change("growing", { repos: [other.name] });
  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow("was not found");
  expect(await monitors()).toEqual([]);
});

test("a weaker GitHub token gives no right that it lacks, and changes no stronger agent", async () => {
  const reads = presenting(stack.sandbox.addFineGrainedToken("alice", { contents: "read", pull_requests: "read" }));
  const weak = (await send(stack, "POST /api/tokens", reads, { name: "weak" })).json;
  const strong = await stack.agent("alice", { name: "strong", scopes: ["read", "write"], repos: [one.name] });

  expect((await change("weak", { scopes: ["write"] }, reads)).json.error).toContain('cannot grant "write"');
  expect((await change("strong", { repos: null }, reads)).json.error).toContain("can do more than yours");
  expect([(await rightsOf(weak)).scopes, (await rightsOf(strong)).repos]).toEqual([["read"], [one.name]]);
});

test("an agent that is given write can use it, though its first GitHub token only read", async () => {
  const githubToken = stack.sandbox.addFineGrainedToken("alice", { contents: "read", pull_requests: "read" });
  const agent = await stack.worker.addAgent({ githubToken, name: "reader", scopes: ["read"] });

  await change("reader", { scopes: ["write"] });
  const { json } = await send(stack, "POST /api/freeze", bearer(agent), { target: other.name, reason: "Release" });
  expect(json).toMatchObject({ by: "alice/reader" });
});

test("rights are taken away in an outage, and none is given", async () => {
  const agent = await stack.agent("alice", { name: "runaway", repos: [one.name, other.name] });
  await stack.faults({ failRequests: 1 });
  await stack.advance(6 * 60_000);

  expect((await change("runaway", { scopes: ["read"], repos: [one.name] })).status).toBe(204);
  expect((await change("runaway", { scopes: ["write"] })).status).toBe(502);
  expect(await rightsOf(agent)).toEqual({ scopes: ["read"], repos: [one.name] });
});

test("what was taken from a token that serve printed stays away at each later start", async () => {
  const start = (token?) =>
    stack.worker.addAgent({ githubToken: stack.alice.token, name: "local", token, replace: false });
  const { token } = await start();
  await change("local", { scopes: ["read"], repos: [one.name] });

  await start(token);
  expect(await rightsOf(await start(token))).toEqual({ scopes: ["read"], repos: [one.name] });
});

test.for([
  [{ scopes: [] }, "scopes: choose at least one of read, write and merge"],
  [{ repos: [] }, "repos: name at least one, or leave the limit off"],
])("%j is refused in plain words", async ([rights, error]) => {
  expect((await send(stack, "POST /api/tokens", person, { name: "none", ...rights })).json).toEqual({ error });
});
