import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { sandboxBindings } from "../../client/cli/serve/sandbox.ts";
import { mintToken } from "../../worker/github/app.ts";
import { withToken } from "../../worker/github/client.ts";
import { graphql } from "../../worker/github/graphql.ts";
import { restRepoSchema } from "../../worker/github/repositories.ts";
import { resolveThread } from "../../worker/github/reviews.ts";
import { dispatch, readWorkflow } from "../../worker/github/runs.ts";
import { readPull } from "../../worker/github/snapshot.ts";
import { listOpenPulls, sweep } from "../../worker/github/sweep.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
const { sandbox, alice, bob } = stack;
afterAll(() => stack.close());
afterEach(() => stack.faults());

const config = sandboxBindings(sandbox);
const agent = await stack.agent("alice");
const status = (pull) => agent.call("pr_status", pull.ref);
const expedite = (pull) => agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" });
const codes = ({ reasons }) => reasons.map(({ code }) => code);
const asApp = async () => withToken(config, (await mintToken(config, sandbox.app.installationId)).token);

async function green() {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0 } });
  const pull = await repo.openPull({ files: { "docs/a.md": "Hello\n" } });
  await pull.check("test", "success");
  return pull;
}

const repoRef = async (name) => restRepoSchema.parse(await alice.rest(`GET /repos/${name}`));

async function read({ repo, number }, github) {
  return readPull(github ?? (await asApp()), { repo: await repoRef(repo), number });
}

/** Gives the Worker's App one permission fewer, in the tokens that it gets during this test. */
function without(permission, usual = "read") {
  sandbox.setPermissions({ [permission]: undefined });
  onTestFinished(() => sandbox.setPermissions({ [permission]: usual }));
}

describe("what lies outside the repository may be refused", () => {
  sandbox.addPrivateApp("in-house");

  const check = (app, { repo, headSha }, conclusion) =>
    withToken(config, sandbox.tokenOf(`${app}[bot]`)).request(`POST /repos/${repo}/check-runs`, {
      name: "scan",
      head_sha: headSha,
      conclusion,
    });

  test("the checks of a private App count", async () => {
    const pull = await green();
    await check("in-house", pull, "failure");
    await stack.settle();
    expect(codes(await expedite(pull))).toEqual(["ci-failing"]);
    expect((await read(pull)).checks.find(({ name }) => name === "scan")).toMatchObject({ appId: undefined });

    await check("in-house", pull, "success");
    await stack.settle();
    expect(await expedite(pull)).toMatchObject({ status: "merged" });
  });

  test("one private App's success does not hide another's failure of the same name", async () => {
    sandbox.addPrivateApp("other");
    const pull = await green();
    await check("in-house", pull, "failure");
    await check("other", pull, "success");
    await stack.settle();

    expect(codes(await expedite(pull))).toEqual(["ci-failing"]);
  });

  test("a team that the App may not see is still asked", async () => {
    const pull = await green();
    const route = `POST /repos/${pull.repo}/pulls/${pull.number}/requested_reviewers`;
    await alice.rest(route, { reviewers: ["bob"], team_reviewers: ["maintainers"] });
    const names = async () => (await read(pull)).requests.map(({ name }) => name);
    expect(await names()).toEqual(["bob", "maintainers"]);

    await stack.settle();
    without("members");
    expect(await names()).toEqual(["bob", "a team"]);
  });

  test("checks that the App may not see are not taken for none", async () => {
    const pull = await green();
    await stack.settle();
    without("checks", "write");

    await expect(read(pull)).rejects.toMatchObject({ kind: "forbidden" });
  });

  async function forked(name, from, to) {
    await alice.rest(`POST /orgs/${from}/repos`, { name, private: false, auto_init: true });
    await alice.rest(`POST /repos/${from}/${name}/forks`, { organization: to });
    await alice.branch("main", `${to}/${name}`).push({ "a.txt": "1\n" });

    const proposal = { title: "From a fork", head: `${to}:main`, base: "main" };
    const { number } = await alice.rest(`POST /repos/${from}/${name}/pulls`, proposal);
    return { repo: `${from}/${name}`, number };
  }

  sandbox.addOrg("open", "alice");
  sandbox.addOrg("guarded", "alice");
  sandbox.enableIpAllowList("guarded");

  test("a pull request from behind an IP allow list is read", async () => {
    const pull = await forked("inbound", "acme", "guarded");

    expect(await read(pull)).toMatchObject({ title: "From a fork", headRepo: undefined });
  });

  test.for(["open", "guarded"])("what a fork proposes to the %s upstream is no stack", async (upstream) => {
    await forked(upstream, upstream, "acme");
    const pull = await alice.openPull({ repo: `acme/${upstream}` });

    expect((await read(pull)).basePulls).toEqual([]);
  });
});

test("a workflow that could not start, and left no run, stops the merge", async () => {
  const pull = await green();
  const before = await read(pull);
  sandbox.failToStart({ repo: pull.repo, sha: pull.headSha });

  // No webhook of ours tells of it, so the sweep must.
  const { pulls } = await sweep(await asApp(), [before.nodeId], []);
  expect(pulls.get(before.nodeId).fingerprint).not.toBe(before.fingerprint);
  expect(codes(await expedite(pull))).toEqual(["ci-failing"]);
});

test("the sweep finds a re-run that failed again, although every count of checks is as it was", async () => {
  const pull = await (await stack.createRepo({ policy: { debounceMinutes: 0 } })).openPull();
  const author = await stack.agent("alice");
  await pull.check("test", "failure");
  await author.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.advance(61_000);
  await stack.advance(61_000);
  await author.drain();

  await stack.faults({ dropWebhooks: 1 });
  await pull.check("test", "in_progress");
  await pull.check("test", "failure");
  await stack.advance(61_000);
  await stack.quiet();

  expect((await author.drain()).map(({ text }) => text)).toEqual([expect.stringContaining('CI failed: "test"')]);
});

test("a request to Copilot comes and goes, although webhooks spell its login differently", async () => {
  const copilot = "copilot-pull-request-reviewer[bot]";
  const pull = await green();
  const route = `/repos/${pull.repo}/pulls/${pull.number}/requested_reviewers`;
  await status(pull);

  await alice.rest(`POST ${route}`, { reviewers: [copilot] });
  await stack.settle();
  expect((await read(pull)).requests).toMatchObject([{ name: copilot, userId: expect.any(Number) }]);
  const reader = await stack.agent("alice", { toolsets: "all" });
  const requested = async () => JSON.stringify(await reader.call("github_pull", { action: "get", ...pull.ref }));
  expect(await requested()).toContain(copilot);

  await alice.rest(`DELETE ${route}`, { reviewers: [copilot] });
  await stack.settle();
  expect(await requested()).not.toContain(copilot);
});

test("a classic token without read:org is told which scopes it needs", async () => {
  const pull = await green();
  const scoped = (...scopes) => withToken(config, sandbox.addToken("alice", scopes));

  await expect(read(pull, scoped("repo"))).rejects.toThrow("needs the scopes repo and read:org");
  expect(await read(pull, scoped("repo", "read:org"))).toMatchObject({ number: pull.number });
});

test("a field that an old Enterprise Server lacks is not taken for an outage", async () => {
  await expect(graphql(await asApp(), "{ viewer { isNew } }", {}, z.unknown())).rejects.toMatchObject({
    kind: "unconfigured",
    message: expect.stringMatching(/'isNew' doesn't exist.*Upgrade the Enterprise Server/),
  });
});

test("a workflow starts, once, on an Enterprise Server that cannot name the run", async () => {
  const { name } = await stack.createRepo({ files: { ".github/workflows/ci.yml": "on: [workflow_dispatch]\n" } });
  const [repo, github] = [await repoRef(name), await asApp()];
  const { id } = await readWorkflow(github, repo, "ci.yml");
  await stack.faults({ unknownKeys: ["return_run_details"] });

  expect(await dispatch(github, repo, { workflowId: id, ref: "main", inputs: {} })).toEqual({});
  expect(await alice.rest(`GET /repos/${name}/actions/runs`)).toMatchObject({ total_count: 1 });
});

test("resolving a thread takes the right to write contents", async () => {
  const pull = await green();
  await pull.as(bob).thread({ path: "docs/a.md", line: 1, body: "Why?" });
  const [{ id }] = (await read(pull)).threads;
  await stack.settle();
  await resolveThread(await asApp(), id);

  sandbox.setPermissions({ contents: "read" });
  onTestFinished(() => sandbox.setPermissions({ contents: "write" }));
  await expect(resolveThread(await asApp(), id)).rejects.toMatchObject({ kind: "forbidden" });
});

describe("a sweep that takes GitHub too long", async () => {
  const repo = await stack.createRepo();
  const readings = [];
  for (let made = 0; made < 5; made++) readings.push(await read(await repo.openPull()));

  const run = (github) =>
    sweep(
      github,
      readings.map(({ nodeId }) => nodeId),
      [readings[0].repo.nodeId],
    );

  test("is made in smaller parts, and loses nothing", async () => {
    const github = await asApp();
    const whole = await run(github);
    await stack.quiet();
    await stack.clearRequests();
    await stack.faults({ timeOutAboveNodes: 400 });

    const parted = await run(github);
    for (const { nodeId, fingerprint } of readings) expect(parted.pulls.get(nodeId).fingerprint).toBe(fingerprint);
    expect(parted.repos).toEqual(whole.repos);
    expect(sandbox.traffic().map(({ status }) => status)).toEqual([504, 504, 200, 200, 200]);
  });

  test("gives up where even one pull request is too much", async () => {
    const github = await asApp();
    await stack.faults({ timeOutAboveNodes: 0 });

    const { missed, pulls } = await run(github);
    expect(pulls.size).toBe(0);
    expect([...missed.keys()]).toEqual(expect.arrayContaining(readings.map(({ nodeId }) => nodeId)));
  });
});

test("a listing of open pull requests goes on past 5,000", async () => {
  const github = await asApp();
  github.hook.wrap("request", (_send, { variables: { after = "0" } }) => {
    const from = Number(after);
    const nodes = Array.from({ length: 100 }, (_, at) => ({
      number: from + at,
      updatedAt: "2027",
      state: "OPEN",
      headRefName: "work",
      isCrossRepository: false,
    }));
    const pageInfo = { hasNextPage: from < 5100, endCursor: String(from + 100) };
    return { data: { data: { node: { list: { totalCount: 5200, pageInfo, nodes } } } } };
  });

  expect(await listOpenPulls(github, await repoRef("acme/widgets"))).toHaveLength(5200);
});

describe("a second read of long lists", async () => {
  const pull = await green();
  const ref = { repo: await repoRef(pull.repo), number: pull.number };
  const remarks = (length) => Array.from({ length }, (_, at) => ({ path: "docs/a.md", line: 1, body: `Remark ${at}` }));
  const addThreads = (length) => pull.as(bob).review("COMMENT", "Remarks", remarks(length));
  const commentOf = (reading, at) => reading.threads.at(at).comments[0].restId;
  const removeThread = (reading, at) => bob.rest(`DELETE /repos/${pull.repo}/pulls/comments/${commentOf(reading, at)}`);
  const serial = async () => readPull(await asApp(), ref);

  await stack.settle();
  await stack.faults({ dropWebhooks: 1 });
  await addThreads(201);
  await stack.faults();
  beforeEach(() => stack.faults({ dropWebhooks: 1 }));

  /** Reads with `meanwhile` happening after the pages asked for ahead have come, and before the query named `before`. */
  async function reread(last, { before = "", meanwhile = undefined } = {}) {
    const github = await asApp();
    const [asked, ahead] = [[], []];

    github.hook.wrap("request", async (send, options) => {
      const [, name] = /query (\w+)/.exec(options.query);
      const isNow = name === before && !asked.includes(name);
      asked.push(name);
      if (isNow) await Promise.allSettled(ahead).then(() => meanwhile(last));

      const reply = send(options);
      if (name === "PageAhead") ahead.push(reply);
      return reply;
    });

    return { reading: await readPull(github, ref, last), asked };
  }

  test("asks for every page at once", async () => {
    const last = await serial();
    const { reading, asked } = await reread(last);

    expect(reading.threads).toHaveLength(201);
    expect(reading.threads).toEqual(last.threads);
    expect(asked).toEqual(["PageAhead", "PageAhead", "Snapshot"]);
  });

  test.for([
    ["a page is gone", (last) => removeThread(last, 0), 200],
    ["there is a page more", () => addThreads(2), 202],
    ["a later page has changed", (last) => pull.reply(commentOf(last, 150), "Done"), 202],
    ["a cursor is no longer valid", (last) => Object.assign(last.bookmarks[0], { after: "stale" }), 202],
    ["a cursor leads elsewhere", (last) => Object.assign(last.bookmarks[0], { after: btoa("cursor:120") }), 202],
  ])("equals a first read when %s", async ([, change, length]) => {
    const last = await serial();
    await change(last);
    const { reading } = await reread(last);

    expect(reading.threads).toHaveLength(length);
    expect(reading).toEqual(await serial());
  });

  test("uses no page that is older than its fingerprint", async () => {
    const meanwhile = (last) => pull.reply(commentOf(last, -1), "Late");
    const { reading } = await reread(await serial(), { before: "Snapshot", meanwhile });

    expect(reading.threads.at(-1).comments.at(-1).body).toBe("Late");
  });

  test("starts again when a removal between two pages would hide an item", async () => {
    const last = { ...(await serial()), bookmarks: undefined };
    const { reading } = await reread(last, { before: "Page", meanwhile: () => removeThread(last, 0) });

    expect(reading.threads).toEqual(last.threads.slice(1));
    expect(reading.truncated).toEqual([]);
  });
});

test("the sandbox names a media type that it lacks, and does not answer in another", async () => {
  const pull = await green();
  const request = bob.rest(`GET /repos/${pull.repo}/pulls/${pull.number}`, { mediaType: { format: "patch" } });

  await expect(request).rejects.toMatchObject({ status: 501 });
});
