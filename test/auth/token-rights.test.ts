import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { personHeaders } from "../support/browser.ts";
import { bearer, presenting, send, sessionWith, signInThroughGitHub } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;
const READS = { contents: "read", pull_requests: "read" };
const REVIEWS = { contents: "read", pull_requests: "write" };
const MERGES = { contents: "write", pull_requests: "write" };

const stack = await startStack();
afterAll(() => stack.close());

const { sandbox } = stack;
const [closed, open] = [await stack.createRepo(), await stack.createRepo()];
await stack.alice.rest(`PATCH /repos/${open.name}`, { private: false });

let serial = 0;
const openPull = (repo, by = stack.bob) => repo.openPull({ by, files: { [`${++serial}.txt`]: "1\n" } });
const fineGrained = (permissions) => sandbox.addFineGrainedToken("alice", permissions);
const mint = (githubToken, request) => send(stack, "POST /api/tokens", presenting(githubToken), request);
const monitorStatus = (agent, pull) => agent.call("pr_monitor", { action: "status", ...pull.ref });

async function connect(token) {
  const agent = await Agent.connect(stack.url, token, { toolsets: "all" });
  onTestFinished(() => agent.close());
  return agent;
}

/** Holds every scope whatever its GitHub token may do, as an agent that is already stored can. */
async function agentWith(githubToken, name = `agent-of-token-${++serial}`) {
  return connect((await stack.worker.addAgent({ githubToken, name })).token);
}

function readOnlyUserToken() {
  sandbox.addPrivateApp("reader");
  sandbox.setPermissions(READS, "reader");
  return sandbox.authorize("alice", "reader").accessToken;
}

describe.for([
  ["a classic token without scopes", () => sandbox.addToken("alice", [])],
  ["a classic token with other scopes", () => sandbox.addToken("alice", ["read:org", "repo:status"])],
  ["a fine-grained token that reads", () => fineGrained(READS)],
  ["the user token of an App that reads", readOnlyUserToken],
])("an admin with %s", ([, issue]) => {
  const token = issue();

  test("can read a held pull request, and cannot release it", async () => {
    const pull = await openPull(open);
    const [holder, agent] = [await stack.agent("bob"), await agentWith(token)];
    await holder.call("pr_monitor", { action: "start", ...pull.ref });
    await holder.call("pr_monitor", { action: "unmark_ready", ...pull.ref });

    for (const action of ["start", "mark_ready"])
      await expect(agent.call("pr_monitor", { action, ...pull.ref })).rejects.toThrow(/GitHub token.*Pull requests/);
    expect(await monitorStatus(agent, pull)).toMatchObject({ status: "not-monitoring", ready: false });
  });

  test("mints only an agent that reads", async () => {
    expect(await mint(token, { name: "greedy", scopes: ["merge"] })).toMatchObject({ status: 403 });
    expect((await mint(token, { name: `modest-${++serial}` })).json.scopes).toEqual(["read"]);
  });

  test("neither unfreezes nor freezes", async () => {
    const person = await personHeaders(stack, "alice");
    const session = await sessionWith(stack, token);

    for (const target of [open.name, "acme"]) {
      await send(stack, "POST /api/freeze", person, { target, reason: "release" });
      const tries = [
        await send(stack, "POST /api/unfreeze", presenting(token), { target }),
        await send(stack, "POST /api/unfreeze", session, { target }),
        await send(stack, `POST /unfreeze?target=${target}`, session),
        await send(stack, "POST /api/freeze", session, { target, reason: "another" }),
      ];

      expect((await send(stack, "POST /api/unfreeze", person, { target })).json.lifted).toBe(true);
      expect(tries.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    }
  });

  test("neither replaces nor revokes a stronger agent", async () => {
    const name = `strong-${++serial}`;
    const strong = await stack.agent("alice", { name });

    expect(await mint(token, { name, replace: true })).toMatchObject({ status: 403 });
    for (const headers of [await sessionWith(stack, token), bearer(await agentWith(token))])
      expect(await send(stack, `DELETE /api/tokens/${name}`, headers)).toMatchObject({ status: 403 });
    expect(await send(stack, "GET /api/me", bearer(strong))).toMatchObject({ status: 200 });
  });

  test("cannot confirm what a stronger agent asks", async () => {
    const pull = await openPull(open);
    const strong = await stack.agent("alice", { toolsets: "all" });
    const review = { ...pull.ref, commitId: pull.headSha, verdict: "approve", body: "Looks right." };
    const path = `/api/confirmations/${(await strong.call("submit_pr_review", review)).launchId}`;
    const { digest } = (await send(stack, `GET ${path}`, await personHeaders(stack, "alice"))).json;

    const pressed = await send(stack, `POST ${path}/confirm`, await sessionWith(stack, token), { digest });
    expect(pressed).toMatchObject({ status: 403 });
    expect(await stack.bob.rest(`GET /repos/${open.name}/pulls/${pull.number}/reviews`)).toEqual([]);
  });
});

test("public_repo writes to a public repository, and does not see a private one", async () => {
  const agent = await agentWith(sandbox.addToken("alice", ["public_repo"]));
  const start = async (repo) => agent.call("pr_monitor", { action: "start", ...(await openPull(repo)).ref });

  expect(await start(open)).toMatchObject({ status: "started" });
  await expect(start(closed)).rejects.toThrow("was not found");
});

test("a token for some repositories does not write to a public one outside them", async () => {
  const token = fineGrained(MERGES);
  sandbox.editToken(token, { repoIds: [(await stack.alice.rest(`GET /repos/${closed.name}`)).id] });
  const agent = await agentWith(token);
  const start = async (repo) => agent.call("pr_monitor", { action: "start", ...(await openPull(repo)).ref });

  expect(await start(closed)).toMatchObject({ status: "started" });
  await expect(start(open)).rejects.toThrow("GitHub token");
});

test("write access to pull requests monitors, and it takes Contents to merge", async () => {
  const pull = await openPull(closed);
  const agent = await agentWith(fineGrained(REVIEWS));

  expect(await agent.call("pr_monitor", { action: "start", ...pull.ref })).toMatchObject({ status: "started" });
  await expect(agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" })).rejects.toThrow(/GitHub token.*Contents/);
  expect(await mint(fineGrained(REVIEWS), { name: "reviews", scopes: ["merge"] })).toMatchObject({ status: 403 });
  expect((await mint(fineGrained(MERGES), { name: "merges", scopes: ["merge"] })).json.scopes).toContain("merge");
});

test("trying a token's rights changes nothing on GitHub", async () => {
  const { name } = await stack.createRepo();
  await stack.settle();
  const events = [];
  onTestFinished(sandbox.onEvent((event) => events.push(event)));

  const answer = await send(stack, "POST /api/unfreeze", presenting(fineGrained(MERGES)), { target: name });
  await stack.settle();
  expect([answer.status, events]).toEqual([200, []]);
});

test("a token replaces an agent whose token is no stronger", async () => {
  for (const permissions of [READS, READS, MERGES])
    expect(await mint(fineGrained(permissions), { name: "rotated", replace: true })).toMatchObject({ status: 201 });
});

test("a weaker session cannot open or approve a stronger agent's local review", async () => {
  const strong = await stack.agent("alice", { toolsets: "all" });
  const diff = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n";
  const path = `/api/launches/${(await strong.call("open_code_diff", { diff })).launchId}`;
  const weak = await sessionWith(stack, sandbox.addToken("alice", []));

  expect(await send(stack, `GET ${path}/content`, weak)).toMatchObject({ status: 403 });
  expect(await send(stack, `POST ${path}/finish`, weak, { revision: 0, how: "sent" })).toMatchObject({ status: 403 });
  const { headers } = await signInThroughGitHub(stack, "alice");
  expect(await send(stack, `GET ${path}/content`, headers)).toMatchObject({ status: 200 });
});

test.for([
  ["classic", () => sandbox.addToken("alice", ["repo"]), { scopes: [] }],
  ["fine-grained", () => fineGrained(MERGES), { permissions: READS }],
])("a %s token that is narrowed loses its writes and monitors in five minutes", async ([, issue, narrower]) => {
  const [token, pull] = [issue(), await openPull(open)];
  const agent = await agentWith(token);
  await agent.call("pr_monitor", { action: "start", ...pull.ref });

  sandbox.editToken(token, narrower);
  await stack.advance(5 * MINUTE);

  await agent.next(/has ended/);
  expect(await monitorStatus(agent, pull)).toMatchObject({ status: "not-monitoring" });
  await expect(agent.call("pr_monitor", { action: "mark_ready", ...pull.ref })).rejects.toThrow("GitHub token");
});

test("a token that loses Contents stops reading through us in five minutes", async () => {
  const [token, pull] = [fineGrained(READS), await openPull(closed)];
  const agent = await agentWith(token);
  const board = async () => (await send(stack, "GET /api/dashboard", bearer(agent))).text;
  await agent.call("pr_status", pull.ref);
  await stack.settle();
  expect(await board()).toContain(`"${closed.name}"`);

  sandbox.editToken(token, { permissions: { pull_requests: "read" } });
  await stack.advance(5 * MINUTE);

  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow("was not found");
  expect(await board()).not.toContain(`"${closed.name}"`);
});

test("a classic token, and the quiet monitor of a sign-in through GitHub, cost no request to try", async () => {
  const pull = await openPull(closed);
  const { headers } = await signInThroughGitHub(stack, "carol");
  const signedIn = await connect((await send(stack, "POST /api/tokens", headers, { name: "quiet" })).json.token);
  await signedIn.call("pr_monitor", { action: "start", ...pull.ref });
  for (const { name } of (await send(stack, "GET /api/tokens", await personHeaders(stack, "alice"))).json.agents)
    await send(stack, `DELETE /api/tokens/${name}`, await personHeaders(stack, "alice"));
  await stack.clearRequests();

  await (await stack.agent("bob")).call("pr_monitor", { action: "start", ...pull.ref });
  await stack.advance(6 * MINUTE);
  expect((await stack.requests()).filter(({ path }) => /\/(pulls|refs|branches)$/.test(path))).toEqual([]);
});
