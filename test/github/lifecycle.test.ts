import { createPrivateKey } from "node:crypto";
import { SignJWT } from "jose";
import { afterAll, afterEach, expect, test } from "vitest";
import { send, signInThroughGitHub } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;
const NOT_FOUND = /Repository .* was not found/;

const stack = await startStack();
const { alice, sandbox } = stack;
afterAll(() => stack.close());
afterEach(() => stack.faults());

let owners = 0;

/** An organisation of its own, so that a test can install and remove the App. */
async function organisation(...names: string[]) {
  const owner = `org-${++owners}`;
  sandbox.addOrg(owner, "alice");

  const pulls = [];
  for (const name of names) {
    await alice.rest(`POST /orgs/${owner}/repos`, { name, private: true, auto_init: true });
    pulls.push(await alice.openPull({ repo: `${owner}/${name}`, files: { "a.txt": "1\n" } }));
  }
  return { owner, pulls };
}

async function asApp(method: string, path: string) {
  const key = createPrivateKey(sandbox.app.privateKey);
  const jwt = new SignJWT().setProtectedHeader({ alg: "RS256" }).setIssuer(String(sandbox.app.id));
  const authorization = `Bearer ${await jwt
    .setIssuedAt(new Date(sandbox.now()))
    .setExpirationTime(new Date(sandbox.now() + 300_000))
    .sign(key)}`;

  expect((await fetch(sandbox.url + path, { method, headers: { authorization } })).status).toBe(204);
}

async function get(agent, path: string) {
  return (await fetch(stack.url + path, { headers: { authorization: `Bearer ${agent.token}` } })).json();
}

async function monitoring(login: string, pull, options = {}) {
  const agent = await stack.agent(login, options);
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.settle();
  await agent.drain();
  return agent;
}

/** As the pull request's own object has published them. That is what decides whether a monitor acts. */
async function monitorsOf(pull) {
  await stack.settle();
  return (await get(await stack.agent("alice"), `/api/dashboard?repo=${pull.repo}`)).pulls[0].monitors;
}

async function board(owner: string) {
  await stack.settle();
  const { pulls } = await get(await stack.agent("alice"), "/api/dashboard");
  return pulls
    .map(({ repo, number }) => `${repo}#${number}`)
    .filter((name) => name.startsWith(`${owner}/`))
    .sort();
}

/** Which of a repository's pull requests still have an object that holds them. Each such object has an alarm. */
async function held(repoId: number) {
  await stack.settle();
  const names = (await stack.alarms()).filter(({ className }) => className === "PullRequest").map(({ name }) => name);

  return names.filter((name) => name.startsWith(`${repoId}#`));
}

test("installing the App, and adding a repository, load their open pull requests", async () => {
  const { owner } = await organisation("one", "two");
  expect(await board(owner)).toEqual([]);

  sandbox.install(owner, ["one"]);
  expect(await board(owner)).toEqual([`${owner}/one#1`]);

  sandbox.install(owner, ["one", "two"]);
  expect(await board(owner)).toEqual([`${owner}/one#1`, `${owner}/two#1`]);
});

test("whoever installs the App on another owner sees it at once, in the browser that was signed in before", async () => {
  const { owner } = await organisation("one");
  const { headers } = await signInThroughGitHub(stack, "alice");
  const listed = async () => (await send(stack, "GET /api/dashboard", headers)).json.repos;
  expect(await listed()).not.toContain(`${owner}/one`);

  sandbox.install(owner);
  await stack.settle();
  expect(await listed()).toContain(`${owner}/one`);
});

test("removing a repository deletes its pull requests, closed ones too, and leaves the others", async () => {
  const {
    owner,
    pulls: [pull],
  } = await organisation("gone", "kept");
  const { id } = await alice.rest(`GET /repos/${pull.repo}`);
  sandbox.install(owner, ["gone", "kept"]);

  const second = await alice.openPull({ repo: pull.repo, files: { "b.txt": "1\n" } });
  const agent = await monitoring("alice", pull);
  await agent.call("pr_status", second.ref);
  await second.close();
  expect(await held(id)).toHaveLength(2);

  sandbox.install(owner, ["kept"]);
  expect(await board(owner)).toEqual([`${owner}/kept#1`]);
  expect(await held(id)).toEqual([]);
  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(NOT_FOUND);

  sandbox.install(owner, ["gone", "kept"]);
  await stack.advance(MINUTE);
  expect(await monitorsOf(pull)).toEqual([]);
  expect(JSON.stringify(await get(agent, `/api/dashboard/pulls/${pull.repo}/1`))).not.toMatch(/alice\/agent-/);
});

test.each([
  ["at once", 0],
  ["by the sweep, when the webhook is lost", 1],
])("uninstalling is noticed %s", async (_when, dropWebhooks) => {
  const {
    owner,
    pulls: [pull],
  } = await organisation("one");
  const { id } = await alice.rest(`GET /repos/${pull.repo}`);
  const installation = sandbox.install(owner);
  const agent = await monitoring("alice", pull);
  expect(await held(id)).toHaveLength(1);

  await stack.faults({ dropWebhooks });
  await asApp("DELETE", `/app/installations/${installation}`);
  if (dropWebhooks) await stack.advance(MINUTE);

  expect(await held(id)).toEqual([]);
  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(NOT_FOUND);
});

test("the sweep notices a deleted repository, and erases a pull request that was only ever read closed", async () => {
  const { owner, pulls } = await organisation("one");
  const { id } = await alice.rest(`GET /repos/${owner}/one`);
  await pulls[0].close();
  sandbox.install(owner);
  await (await stack.agent("alice")).call("pr_status", pulls[0].ref);
  expect(await held(id)).toHaveLength(1);

  await stack.faults({ dropWebhooks: 1 });
  await alice.rest(`DELETE /repos/${owner}/one`);
  await stack.advance(MINUTE);

  expect(await held(id)).toEqual([]);
});

test("a replayed removal deletes nothing", async () => {
  const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
  const repository = await alice.rest(`GET /repos/${pull.repo}`);
  const installation = { account: repository.owner };
  await monitoring("alice", pull);

  await stack.deliver("installation", { action: "deleted", installation });
  await stack.deliver("installation_repositories", { installation, repositories_removed: [repository] });
  await stack.deliver("repository", { action: "deleted", repository });
  await stack.advance(MINUTE);

  expect(await monitorsOf(pull)).toHaveLength(1);
});

test("a suspended App shows nothing, and keeps what it holds", async () => {
  const {
    owner,
    pulls: [pull],
  } = await organisation("one");
  const installation = sandbox.install(owner);
  const agent = await monitoring("alice", pull);
  const body = JSON.stringify({ target: pull.repo, reason: "release" });
  await fetch(`${stack.url}/api/freeze`, { method: "POST", headers: { authorization: `Bearer ${agent.token}` }, body });

  await asApp("PUT", `/app/installations/${installation}/suspended`);
  expect(await board(owner)).toEqual([]);
  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(NOT_FOUND);

  await asApp("DELETE", `/app/installations/${installation}/suspended`);
  expect(await board(owner)).toEqual([`${owner}/one#1`]);
  expect((await get(agent, "/api/freezes")).freezes).toMatchObject([{ target: pull.repo }]);
});

test("a monitor and a token's limit follow a rename, and do not pass to the old name's next owner", async () => {
  const repo = await stack.createRepo();
  const pull = await repo.openPull({ files: { "a.txt": "1\n" } });
  const agent = await monitoring("alice", pull, { repos: [repo.name] });

  await alice.rest(`PATCH /repos/${repo.name}`, { name: "renamed" });
  await stack.settle();
  await alice.rest("POST /orgs/acme/repos", { name: repo.name.split("/")[1], private: true, auto_init: true });
  await stack.advance(6 * MINUTE);
  await (await alice.pull(pull.number, "acme/renamed")).check("lint", "failure");

  expect((await agent.next(/lint/)).pr).toBe("acme/renamed#1");
  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(NOT_FOUND);
});

test("a transfer between two installations keeps the monitor and the freeze", async () => {
  const [{ owner: from, pulls }, { owner: to }] = [await organisation("moving"), await organisation()];
  for (const owner of [from, to]) sandbox.install(owner);
  const agent = await monitoring("alice", pulls[0]);
  const body = JSON.stringify({ target: `${from}/moving`, reason: "release" });
  await fetch(`${stack.url}/api/freeze`, { method: "POST", headers: { authorization: `Bearer ${agent.token}` }, body });

  await alice.rest(`POST /repos/${from}/moving/transfer`, { new_owner: to });
  expect([await board(from), await board(to)]).toEqual([[], [`${to}/moving#1`]]);
  expect((await get(agent, "/api/freezes")).freezes).toContainEqual(
    expect.objectContaining({ target: `${to}/moving` }),
  );

  await (await alice.pull(1, `${to}/moving`)).close();
  expect((await agent.next(/closed/)).pr).toBe(`${to}/moving#1`);
});

test.each([
  ["when the webhook says so", 0],
  ["within five minutes when it is lost", 1],
])("losing access ends calls, events and monitors %s", async (_when, dropWebhooks) => {
  const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
  const agent = await monitoring("bob", pull);
  expect(await monitorsOf(pull)).toHaveLength(1);

  await stack.faults({ dropWebhooks });
  await alice.rest(`DELETE /repos/${pull.repo}/collaborators/bob`);
  if (dropWebhooks) await stack.advance(5 * MINUTE);
  expect(await monitorsOf(pull)).toEqual([]);

  await stack.faults();
  await pull.check("lint", "failure");
  await stack.settle();
  expect(await agent.drain()).toMatchObject([{ last: true, text: expect.stringContaining("has ended") }]);
  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(NOT_FOUND);
});

test("losing one of several repositories, or the right to push there, ends only its monitor in five minutes", async () => {
  const inNewRepo = async () => (await stack.createRepo()).openPull();
  const [lost, readOnly, kept] = [await inNewRepo(), await inNewRepo(), await inNewRepo()];
  const agent = await monitoring("bob", lost);
  for (const { ref } of [readOnly, kept]) await agent.call("pr_monitor", { action: "start", ...ref });
  await stack.advance(5 * MINUTE);

  await stack.faults({ dropWebhooks: 1 });
  await alice.rest(`DELETE /repos/${lost.repo}/collaborators/bob`);
  await alice.rest(`PUT /repos/${readOnly.repo}/collaborators/bob`, { permission: "pull" });
  await stack.advance(5 * MINUTE);

  expect(await Promise.all([lost, readOnly, kept].map(monitorsOf))).toMatchObject([[], [], { length: 1 }]);
  await agent.next(/has ended.*may no longer write/);
  await expect(agent.call("pr_monitor", { action: "flush", ...readOnly.ref })).rejects.toThrow("push permission");
});

test("a public repository that leaves the installation unannounced is let go within an hour", async () => {
  const { owner, pulls } = await organisation("gone", "kept");
  await alice.rest(`PATCH /repos/${owner}/gone`, { private: false });
  sandbox.install(owner, ["gone", "kept"]);
  const agent = await monitoring("alice", pulls[0]);
  await stack.quiet();

  await stack.faults({ dropWebhooks: 1 });
  sandbox.install(owner, ["kept"]);
  await stack.advance(60 * MINUTE);

  await expect(agent.call("pr_status", pulls[0].ref)).rejects.toThrow(NOT_FOUND);
});

test("GitHub's rate limit is not taken for lost access", async () => {
  const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
  await monitoring("carol", pull);

  await stack.faults({ rateLimited: true });
  await stack.advance(6 * MINUTE);
  await stack.faults();
  await stack.advance(MINUTE);

  expect(await monitorsOf(pull)).toHaveLength(1);
});

test("being able to read a public repository is not enough, and being given read access is", async () => {
  const repo = await stack.createRepo();
  const pull = await repo.openPull({ files: { "a.txt": "1\n" } });
  await alice.rest(`PATCH /repos/${repo.name}`, { private: false });
  const agent = await stack.agent("mallory");

  await expect(agent.call("pr_status", pull.ref)).rejects.toThrow(NOT_FOUND);

  await alice.rest(`PUT /repos/${repo.name}/collaborators/mallory`, { permission: "pull" });
  await stack.settle();
  expect(await agent.call("pr_status", pull.ref)).toMatchObject({ headSha: pull.headSha });
  await expect(agent.call("pr_monitor", { action: "start", ...pull.ref })).rejects.toThrow("push permission");
});
