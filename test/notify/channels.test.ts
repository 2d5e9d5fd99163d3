import { execFileSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { MINUTE, Scene } from "../review/scene.ts";
import { personHeaders } from "../support/browser.ts";
import { bearer, presenting, send, signInThroughGitHub } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";
import { startChatServices } from "./chat-services.ts";

const HOUR = 60 * MINUTE;

const stack = await startStack();
const services = await startChatServices(() => stack.now());
afterAll(() => Promise.all([stack.close(), services.close()]));

const as = {
  alice: await personHeaders(stack, "alice"),
  bob: await personHeaders(stack, "bob"),
  carol: await personHeaders(stack, "carol"),
};

/** Adds a channel for the length of one test. */
async function addChannel(headers, kind: string, options = {}) {
  const hook = services.hook(kind);
  const added = await send(stack, "POST /api/channels", headers, { kind, url: hook.url, digestAt: null, ...options });
  expect(added.status, added.text).toBe(201);

  const { name, repo, secret } = added.json;
  const route = (method: string, action = "") =>
    `${method} /api/channels/${name}${action}${repo ? `?repo=${repo}` : ""}`;
  onTestFinished(async () => void (await send(stack, route("DELETE"), repo ? as.alice : headers)));

  return Object.assign(hook, {
    secret,
    route,
    test: () => send(stack, route("POST", "/test"), headers),
    listing: async () =>
      (await send(stack, "GET /api/channels", headers)).json.channels.find(
        (one) => one.name === name && one.repo === repo,
      ),
  });
}

/** Lets what is due within this long go out. */
async function wait(ms = MINUTE): Promise<void> {
  await stack.quiet();
  await stack.advance(ms);
}

const clockIn = (ms: number) => new Date(stack.now() + ms).toISOString().slice(11, 16);
const unask = ({ pull }, login: string) =>
  stack.alice.rest(`DELETE /repos/${pull.repo}/pulls/${pull.number}/requested_reviewers`, { reviewers: [login] });

describe("a message", () => {
  test("is one line of what, why you and a link in each service, and its title pings nobody", async () => {
    const hooks = [];
    for (const kind of ["slack", "discord", "teams", "webhook"]) hooks.push(await addChannel(as.bob, kind));
    const [, discord, , webhook] = hooks;

    const scene = await Scene.open(stack);
    const title = "<!channel> @everyone <@1> *a* [b](https://c.example)";
    await scene.pull.update({ title });
    await scene.askOnGitHub("bob");
    await stack.quiet();

    const line = `${scene.name} “${title}”: A review is requested. You are asked to review.`;
    const link = `${stack.url}/pull/${scene.pull.repo}/${scene.pull.number}`;
    for (const { kind, messages } of hooks) {
      expect(messages, kind).toEqual([
        { shown: kind === "webhook" ? `${line} ${link}` : line, links: [link], pings: [] },
      ]);
    }

    expect(discord.requests[0].query).toBe("wait=true");
    const [{ body, headers }] = webhook.requests;
    expect(new Webhook(webhook.secret).verify(body, headers)).toMatchObject({
      type: "needs.begun",
      data: { total: 1, items: [{ kind: "review", title, people: [{ login: "bob", why: "reviewer" }] }] },
    });
  });

  test("goes once for a cause, also over a restart, and not at all for what is over at once", async () => {
    const hook = await addChannel(as.bob, "slack");
    const scene = await Scene.open(stack);
    await scene.askOnGitHub("bob");
    await stack.quiet();

    await unask(scene, "bob");
    await stack.quiet();
    await stack.restart();
    await scene.askOnGitHub("bob");

    const brief = await Scene.open(stack);
    await brief.askOnGitHub("bob");
    await stack.quiet();
    await unask(brief, "bob");
    await wait();
    expect(hook.shown).toEqual([expect.stringContaining(scene.name)]);

    await brief.askOnGitHub("bob");
    await wait();
    expect(hook.shown.slice(1)).toEqual([expect.stringContaining(brief.name)]);
  });

  test("goes for the act of one's agent, and not for one's own", async () => {
    const hook = await addChannel(as.alice, "slack");
    const scene = await Scene.open(stack);

    await send(stack, "POST /api/queues/pause", as.alice, { repo: scene.pull.repo });
    await wait();
    expect(hook.shown).toEqual([]);

    const agent = await stack.agent("alice", { name: "helper", toolsets: "all" });
    await agent.call("open_code_diff", scene.pull.ref);
    await wait();
    expect(hook.shown).toEqual([expect.stringContaining("alice/helper waits for you to look at code")]);
  });

  test("goes again when the turn comes back from a reviewer", async () => {
    const hook = await addChannel(as.alice, "slack");
    const scene = await Scene.open(stack);
    const { pull } = scene;
    await scene.call(scene.author, "pr_monitor", { action: "start" });
    await wait();

    await scene.askOnGitHub("bob");
    await pull.as(stack.bob).review("APPROVE");
    await wait();
    expect(hook.shown).toEqual([
      expect.stringContaining("Ready to review or merge"),
      expect.stringContaining("Approved by bob, and ready to merge"),
    ]);
  });

  test("goes when CI ends just after one's own act", async () => {
    const hook = await addChannel(as.bob, "slack");
    const pull = await (await stack.createRepo()).openPull();
    await (await stack.agent("bob")).call("pr_monitor", { action: "start", ...pull.ref });
    await pull.as(stack.bob).review("APPROVE");
    await stack.settle();
    await pull.check("test", "success");
    await wait();

    expect(hook.shown).toEqual([expect.stringContaining("ready to merge")]);
  });

  test("names a team that is asked, in the repository's channel", async () => {
    const { pull } = await Scene.open(stack);
    const hook = await addChannel(as.alice, "teams", { repo: pull.repo });
    await stack.alice.rest("POST /orgs/acme/teams", { name: "core", maintainers: ["bob"] });
    await stack.alice.rest(`POST /repos/${pull.repo}/pulls/1/requested_reviewers`, { team_reviewers: ["core"] });
    await stack.quiet();

    expect(hook.shown).toEqual([expect.stringContaining("A review is requested. For the team acme/core.")]);
  });

  test("is held through quiet hours and joined, and a digest lists what still waits each day", async () => {
    const quietHours = { from: clockIn(-HOUR), to: clockIn(HOUR) };
    const repo = await stack.createRepo();
    const hook = await addChannel(as.alice, "discord", { repo: repo.name, quietHours, digestAt: clockIn(3 * HOUR) });

    const pulls = [await repo.openPull(), await repo.openPull(), await repo.openPull()];
    for (const { number } of pulls) {
      await stack.alice.rest(`POST /repos/${repo.name}/pulls/${number}/requested_reviewers`, { reviewers: ["bob"] });
    }
    await wait(50 * MINUTE);
    expect(hook.shown).toEqual([]);

    await unask({ pull: pulls[2] }, "bob");
    await wait(11 * MINUTE);
    expect(hook.shown.map((text) => text.split("\n").sort())).toEqual([
      [1, 2].map((number) => expect.stringMatching(`^${repo.name}#${number} .* For bob \\(reviewer\\)\\.$`)),
    ]);

    await unask({ pull: pulls[1] }, "bob");
    await wait(2 * HOUR);
    expect(hook.shown[1]).toMatch(/^Still waiting for a person: 1 item\.\n\S+#1 [^\n]+$/);

    await wait(24 * HOUR);
    await unask({ pull: pulls[0] }, "bob");
    await wait(24 * HOUR);
    expect(hook.shown.slice(2)).toEqual([hook.shown[1]]);
  });
});

describe("access", () => {
  test("is asked of GitHub at the moment of sending, with no webhook to say that it has gone", async () => {
    const hook = await addChannel(as.carol, "slack");
    const [first, lost, kept] = [await Scene.open(stack), await Scene.open(stack), await Scene.open(stack)];
    await first.askOnGitHub("carol");
    await stack.quiet();

    for (const scene of [lost, kept]) await scene.askOnGitHub("carol");
    await stack.quiet();
    await stack.faults({ dropWebhooks: 1 });
    onTestFinished(() => stack.faults());
    await stack.alice.rest(`DELETE /repos/${lost.pull.repo}/collaborators/carol`);
    await wait();

    expect(hook.shown).toEqual([expect.stringContaining(first.name), expect.stringMatching(`^${kept.name} [^\n]+$`)]);
  });

  test("a channel outlasts the sign-in that added it, and is no agent", async () => {
    const hook = await addChannel(presenting(stack.carol.token), "teams");
    onTestFinished(async () => void (await send(stack, hook.route("DELETE"), as.carol)));
    await (await Scene.open(stack)).askOnGitHub("carol");
    await stack.quiet();

    expect(hook.shown).toHaveLength(1);
    expect((await send(stack, "GET /api/tokens", as.carol)).text).not.toContain("channel");
  });

  test("a channel sees no more than the GitHub token that added it", async () => {
    const [within, beyond] = [await Scene.open(stack), await Scene.open(stack)];
    const token = stack.sandbox.addFineGrainedToken("carol", {
      metadata: "read",
      contents: "read",
      pull_requests: "read",
    });
    stack.sandbox.editToken(token, { repoIds: [(await stack.alice.rest(`GET /repos/${within.pull.repo}`)).id] });
    const hook = await addChannel(presenting(token), "slack", {
      quietHours: { from: clockIn(-HOUR), to: clockIn(HOUR) },
    });
    onTestFinished(async () => void (await send(stack, hook.route("DELETE"), as.carol)));

    for (const scene of [within, beyond]) await scene.askOnGitHub("carol");
    await wait(HOUR);
    expect(hook.shown).toEqual([expect.stringMatching(`^${within.name} [^\n]+$`)]);
  });

  test("a channel stops, and says why, once the authorisation that added it is revoked", async () => {
    const hook = await addChannel((await signInThroughGitHub(stack, "carol")).headers, "slack");
    onTestFinished(async () => void (await send(stack, hook.route("DELETE"), as.carol)));
    stack.sandbox.revokeAuthorization("carol");
    await (await Scene.open(stack)).askOnGitHub("carol");
    await wait();

    expect(hook.requests).toEqual([]);
    expect((await send(stack, "GET /api/channels", as.carol)).json.channels).toMatchObject([
      { state: "stopped", failure: { error: expect.stringContaining("no longer accepts the sign-in") } },
    ]);
  });

  test("a repository's channel takes a maintainer, and stops when that person no longer is one", async () => {
    const scene = await Scene.open(stack);
    const { repo } = scene.pull;
    const refused = await send(stack, "POST /api/channels", as.bob, { kind: "slack", url: "never read", repo });
    expect(refused.json.error).toContain("needs maintain permission");

    const giveBob = (permission: string) => stack.alice.rest(`PUT /repos/${repo}/collaborators/bob`, { permission });
    await giveBob("maintain");
    await stack.settle();
    const hook = await addChannel(as.bob, "slack", { repo });
    expect((await hook.test()).status).toBe(204);

    await giveBob("push");
    await scene.askOnGitHub("carol");
    await stack.quiet();
    expect(hook.shown).toEqual([expect.stringContaining("This is a test")]);
    expect(await hook.listing()).toMatchObject({
      state: "stopped",
      failure: { error: expect.stringContaining("no longer maintains") },
    });
  });

  test("while GitHub is down a message waits, and a channel can be listed and removed", async () => {
    const scene = await Scene.open(stack);
    const quietHours = { from: clockIn(-HOUR), to: clockIn(10 * MINUTE) };
    const kept = await addChannel(as.bob, "slack", { quietHours });
    const own = await addChannel(as.bob, "teams", { quietHours });
    const team = await addChannel(as.alice, "slack", { repo: scene.pull.repo, quietHours });
    await team.listing();
    await scene.askOnGitHub("bob");
    await stack.quiet();

    await stack.faults({ failRequests: 1 });
    onTestFinished(() => stack.faults());
    await stack.advance(11 * MINUTE);
    expect((await team.listing()).failure.error).toContain("held until access can be checked");
    expect((await send(stack, own.route("DELETE"), as.bob)).status).toBe(204);
    expect((await send(stack, team.route("DELETE"), as.alice)).status).toBe(204);
    expect(kept.shown).toEqual([]);

    await stack.faults();
    await stack.advance(15 * MINUTE);
    expect([kept, own, team].map(({ shown }) => shown.length)).toEqual([1, 0, 0]);
  });

  test("an agent that is limited to some repositories neither sees nor tests its person's channels", async () => {
    const hook = await addChannel(as.bob, "slack");
    const limited = bearer(await stack.agent("bob", { repos: [(await stack.createRepo()).name] }));

    expect((await send(stack, "GET /api/channels", limited)).json).toEqual({ channels: [] });
    expect((await send(stack, hook.route("POST", "/test"), limited)).status).toBe(403);
  });

  test("no agent can mute or remove a channel, its person's or a repository's", async () => {
    const { name: repo } = await stack.createRepo();
    const agent = bearer(await stack.agent("alice"));

    for (const hook of [await addChannel(as.alice, "slack"), await addChannel(as.alice, "slack", { repo })]) {
      const quietHours = { from: "00:00", to: "23:59" };
      expect((await send(stack, hook.route("PATCH"), agent, { quietHours })).status).toBe(401);
      expect((await send(stack, hook.route("DELETE"), agent)).status).toBe(401);
      expect(await hook.listing()).toMatchObject({ quietHours: null, state: "working" });
    }
  });
});

describe("delivery", () => {
  test("obeys Retry-After, even for a test, and a retry keeps its id", async () => {
    const hook = await addChannel(as.bob, "webhook");
    hook.answer = { status: 429, headers: { "retry-after": "1800" } };
    await (await Scene.open(stack)).askOnGitHub("bob");
    await stack.quiet();

    hook.answer = undefined;
    await wait(29 * MINUTE);
    expect((await hook.test()).status).toBe(429);
    expect(hook.requests).toHaveLength(1);

    await wait();
    expect(hook.requests.map(({ status }) => status)).toEqual([429, 204]);
    expect(new Set(hook.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    expect(await hook.listing()).toMatchObject({ state: "working" });
  });

  test("a channel that keeps failing says so, holds up no other, and recovers by itself", async () => {
    const [broken, sound] = [await addChannel(as.bob, "slack"), await addChannel(as.bob, "discord")];
    broken.answer = { status: 500 };
    await (await Scene.open(stack)).askOnGitHub("bob");
    await wait();

    expect(sound.shown).toHaveLength(1);
    expect(await broken.listing()).toMatchObject({ state: "failing", failure: { error: "The service answered 500." } });

    // Other timers can let a fourth try in, so this covers the longest pause between two.
    broken.answer = undefined;
    await wait(15 * MINUTE);
    expect([broken.shown.length, (await broken.listing()).state]).toEqual([1, "working"]);
  });

  test("a URL that is gone is not called again until a test gets through", async () => {
    const hook = await addChannel(as.bob, "discord");
    hook.answer = { status: 404 };
    await (await Scene.open(stack)).askOnGitHub("bob");
    await wait(HOUR);
    expect([hook.requests.length, (await hook.listing()).state]).toEqual([1, "stopped"]);

    hook.answer = undefined;
    await hook.test();
    await stack.quiet();
    expect(hook.shown).toEqual([expect.stringContaining("a test"), expect.stringContaining("A review is requested")]);
  });

  test("no redirect is followed", async () => {
    const [hook, elsewhere] = [await addChannel(as.bob, "slack"), services.hook("slack")];
    hook.answer = { status: 307, headers: { location: elsewhere.url } };

    expect((await hook.test()).json.error).toContain("follows no redirect");
    expect(elsewhere.requests).toEqual([]);
  });
});

describe("a URL", () => {
  test("is in no answer, log or stored file", async () => {
    const hook = await addChannel(as.bob, "webhook");
    hook.answer = { status: 500 };
    const again = await send(stack, "POST /api/channels", as.bob, { kind: "webhook", url: hook.url });
    expect(again.json.error).toContain("would be told twice");
    const said = JSON.stringify([again.text, (await hook.test()).text, await hook.listing(), stack.logs]);

    const directory = await mkdtemp(join(tmpdir(), "pullwire-saved-"));
    onTestFinished(() => rm(directory, { recursive: true }));
    await stack.save(join(directory, "state.tgz"));
    const stored = execFileSync("tar", ["-xzOf", join(directory, "state.tgz")], { maxBuffer: Infinity });

    expect(stored.includes("The service answered 500")).toBe(true);
    for (const secret of ["SECRET-", hook.secret])
      expect([said.includes(secret), stored.includes(secret)]).toEqual([false, false]);
  });

  test.for([
    [{ url: "http://hooks.example.com/a" }, "must begin with https://"],
    [{ url: "https://chat.internal/a" }, "public internet"],
    [{ timeZone: "Mars/Olympus" }, "timeZone: must be a time zone"],
    [{ quietHours: { from: "22:00", to: "25:00" } }, "quietHours.to: must be a time of day"],
    [{ digest: "09:00" }, 'did you mean "digestAt"'],
  ])("or a schedule such as %j is refused when it is added", async ([given, error]) => {
    const answer = await send(stack, "POST /api/channels", as.bob, { kind: "slack", url: "never read", ...given });

    expect([answer.status, answer.json.error]).toEqual([400, expect.stringContaining(error)]);
  });
});
