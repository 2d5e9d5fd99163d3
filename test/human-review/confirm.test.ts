import { afterAll, afterEach, describe, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const alice = await personHeaders(stack, "alice");
const repo = await stack.createRepo({ files: { "a.txt": "one\ntwo\n" } });

async function send(headers, path, body?) {
  const method = body ? "POST" : "GET";
  const response = await fetch(stack.url + path, { method, headers, body: JSON.stringify(body) });

  return { status: response.status, body: await response.json() };
}

async function scene({ by = stack.bob, name = undefined } = {}) {
  const pull = await repo.openPull({ by, files: { "a.txt": "one\n2\n" } });
  const agent = await stack.agent("alice", { name, toolsets: "all" });
  const review = { ...pull.ref, commitId: pull.headSha, verdict: "approve", body: "Looks right." };

  async function ask(change = {}) {
    const asked = await agent.call("submit_pr_review", { ...review, ...change });
    const path = `/api/confirmations/${asked.launchId}`;
    const { digest, shown } = (await send(alice, path)).body;

    return {
      asked,
      shown,
      digest,
      path,
      press: (headers = alice, body = { digest }) => send(headers, `${path}/confirm`, body),
      result: () => agent.call("pr_wait", { launchId: asked.launchId, timeoutSeconds: 0 }),
    };
  }

  const list = (what) => stack.bob.rest(`GET /repos/${repo.name}/pulls/${pull.number}/${what}`);
  return { pull, agent, review, ask, posted: () => list("reviews"), comments: () => list("comments") };
}

describe("submit_pr_review", () => {
  test("posts nothing until the person confirms, then posts once, however often it is pressed or retried", async () => {
    const { agent, review, ask, posted } = await scene();
    const { asked, press, result } = await ask();

    expect(asked).toMatchObject({ status: "opened", url: `${stack.url}/confirm/${asked.launchId}` });
    expect(await result()).toMatchObject({ status: "waiting" });
    expect(await posted()).toEqual([]);

    const retry = agent.call("submit_pr_review", review);
    await Promise.all([press(), press(), press()]);
    expect(await retry).toMatchObject({ status: "posted", launchId: asked.launchId });
    expect(await agent.call("submit_pr_review", review)).toMatchObject({ status: "posted" });
    expect(await posted()).toMatchObject([
      { state: "APPROVED", user: { login: "alice" }, body: expect.stringMatching(/^Looks right\.\s+<!--[^>]*>$/) },
    ]);

    const event = await agent.next(({ kind }) => kind === "launch");
    expect(event).toMatchObject({ ref: asked.launchId });
    expect(event.text).not.toContain("Looks right");
  });

  test("only the owner's own session can press, and only for the text that it was shown", async () => {
    const { agent, ask, posted } = await scene();
    const { press } = await ask();

    expect((await press({ authorization: `Bearer ${agent.token}` })).status).toBe(401);
    expect((await press({ authorization: `GitHub ${stack.alice.token}` })).status).toBe(401);
    expect((await press(await personHeaders(stack, "bob"))).status).toBe(404);
    expect((await press({ cookie: alice.cookie })).status).toBe(403);
    expect((await press(alice, { digest: "another" })).status).toBe(422);
    expect(await posted()).toEqual([]);
  });

  test("a changed text needs a new confirmation, and withdraws the old", async () => {
    const { ask, posted } = await scene();
    const first = await ask();
    const second = await ask({ body: "Ship it." });

    expect((await first.press()).body.answer.status).toBe("replaced");
    expect((await second.press(alice, { digest: first.digest })).status).toBe(422);
    expect(await posted()).toEqual([]);

    await second.press();
    expect(await posted()).toMatchObject([{ body: expect.stringContaining("Ship it.") }]);
  });

  test("a verdict that was since overruled is asked for anew, and not taken for a retry", async () => {
    const { ask, posted } = await scene();
    for (const verdict of ["approve", "request_changes", "approve"]) await (await ask({ verdict })).press();

    expect((await posted()).map(({ state }) => state)).toEqual(["APPROVED", "CHANGES_REQUESTED", "APPROVED"]);
  });

  test("the person is warned of words that another bot would obey", async () => {
    const { ask } = await scene();
    const { shown } = await ask({ comments: [{ path: "a.txt", line: 2, body: "Fine.\n/lgtm" }] });

    expect(shown.warning).toContain('"/lgtm"');
    expect((await ask()).shown.warning).toBeUndefined();
  });

  test("a push voids it, even when its webhook is lost", async () => {
    const { pull, agent, review, ask, posted } = await scene();
    const { press, result } = await ask();

    await stack.faults({ dropWebhooks: 1 });
    await pull.push({ "a.txt": "three\n" });
    await press();

    expect(await result()).toMatchObject({ status: "outdated" });
    expect(await agent.call("submit_pr_review", review)).toMatchObject({ status: "outdated", headSha: pull.headSha });
    expect(await posted()).toEqual([]);
  });

  test("what was declined cannot be pressed", async () => {
    const { ask, posted } = await scene();
    const { path, press, result } = await ask();

    await send(alice, `${path}/decline`, {});
    await press();

    expect(await result()).toMatchObject({ status: "declined" });
    expect(await posted()).toEqual([]);
  });

  test("declining needs nothing from GitHub", async () => {
    const { path, result } = await (await scene()).ask();
    await stack.faults({ failRequests: 1 });
    await stack.moveClocks(6 * 60_000);

    expect(await send(alice, `${path}/decline`, {})).toMatchObject({ status: 200, body: { state: "answered" } });
    await stack.faults();
    expect(await result()).toMatchObject({ status: "declined" });
  });

  test("an agent that has lost the write scope since it asked gets nothing posted", async () => {
    const { ask, posted } = await scene({ name: "narrowed" });
    const { press } = await ask();
    await stack.agent("alice", { name: "narrowed", scopes: ["read"] });

    expect((await press()).body.error).toContain('lacks the "write" scope');
    expect(await posted()).toEqual([]);
  });

  test("after an outage it can be pressed again, and a lost answer posts nothing twice", async () => {
    const { ask, posted } = await scene();
    const { press } = await ask();

    await stack.faults({ failRequests: 1 });
    expect((await press()).status).toBe(502);
    await stack.faults({ loseResponses: 1 });
    expect((await press()).body.answer.status).toBe("done");
    expect(await posted()).toHaveLength(1);
  });

  test("a comment outside the diff is shown and posted in the body, and the author's verdict in a comment", async () => {
    const { ask, posted, comments } = await scene({ by: stack.alice });
    const inside = { path: "a.txt", line: 2, body: "A digit?" };
    const { shown, press } = await ask({ comments: [inside, { path: "b.txt", line: 9, body: "And here." }] });
    await press();

    expect(shown.passages).toEqual([
      { label: "Summary", text: "Looks right.\n\n#### Comments outside the diff\n\n`b.txt:9`\n\nAnd here." },
      { label: "a.txt:2", text: "A digit?" },
    ]);
    expect(await posted()).toMatchObject([{ state: "COMMENTED", body: expect.stringMatching(/Approved.*And here/s) }]);
    expect(await comments()).toMatchObject([{ line: 2, body: expect.stringContaining("A digit?") }]);
  });

  test("it counts as the person's own, so the agent that asked hears of it as feedback", async () => {
    const { pull, agent, ask } = await scene();
    await agent.call("pr_monitor", { action: "start", ...pull.ref });
    await (await ask({ verdict: "request_changes", body: "Spell it out." })).press();

    const feedback = JSON.stringify(await agent.call("pr_monitor", { action: "feedback", ...pull.ref }));
    expect(feedback).toContain("Spell it out.");
    expect(feedback).not.toContain("alice/");
  });

  test("a review that GitHub would refuse or cut is refused before the person is asked", async () => {
    const { ask } = await scene();
    const long = { path: "a.txt", line: 2, body: "x".repeat(40_000) };

    await expect(ask({ verdict: "comment", body: " " })).rejects.toThrow("needs a summary or a comment");
    await expect(ask({ comments: [long, long] })).rejects.toThrow("60,000 characters");
  });
});

describe("a launch", () => {
  const upload = (text) => ({ uploads: [{ path: "new.txt", text }] });

  test("opens only for its owner, and gives its result only to its agent", async () => {
    const { pull, agent } = await scene();
    const { launchId } = await agent.call("open_code_diff", pull.ref);
    const [bob, other] = [await personHeaders(stack, "bob"), await stack.agent("alice")];

    for (const path of [`/api/launches/${launchId}`, `/api/launches/${launchId}/content`]) {
      expect((await send(alice, path)).status).toBe(200);
      expect((await send(bob, path)).status).toBe(404);
      expect((await send({ authorization: `Bearer ${agent.token}` }, path)).status).toBe(401);
    }
    await expect(other.call("pr_wait", { launchId })).rejects.toThrow("You have no launch");
    await expect(
      (await stack.agent("mallory", { toolsets: "human" })).call("open_code_diff", pull.ref),
    ).rejects.toThrow("not found");
  });

  test("is not posted from a draft that has changed, or on a head that has moved", async () => {
    const { pull, agent, posted } = await scene();
    const path = `/api/launches/${(await agent.call("open_code_diff", pull.ref)).launchId}`;
    const post = (revision) => send(alice, `${path}/finish`, { how: "posted", verdict: "approve", revision });

    await send(alice, `${path}/draft`, { edits: [{ entry: { type: "note", id: "n", kind: "COMMENT", body: "New" } }] });
    expect((await post(0)).body.error).toContain("another tab");
    await pull.push({ "a.txt": "three\n" });
    expect((await post(1)).body.error).toContain("new commits");
    expect(await posted()).toEqual([]);
  });

  test("is not posted, and nor is a confirmation, once another base has added to the diff", async () => {
    const parent = await repo.openPull({ files: { "parent.txt": "unseen\n" } });
    const pull = await repo.openPull({ by: stack.bob, files: { "child.txt": "seen\n" }, base: parent.branch });
    const agent = await stack.agent("alice", { toolsets: "all" });
    const path = `/api/launches/${(await agent.call("open_code_diff", pull.ref)).launchId}`;
    const asked = await agent.call("submit_pr_review", { ...pull.ref, commitId: pull.headSha, verdict: "approve" });
    const confirmation = `/api/confirmations/${asked.launchId}`;
    const { digest } = (await send(alice, confirmation)).body;
    const post = (revision) => send(alice, `${path}/finish`, { how: "posted", verdict: "approve", revision });

    await pull.update({ base: "main" });
    expect((await send(alice, `${confirmation}/confirm`, { digest })).body.answer.status).toBe("outdated");
    expect((await post(0)).body.error).toContain("another base");
    expect((await send(alice, path)).body.pull.moved).toBe(true);

    const { revision } = (await send(alice, `${path}/follow-head`, {})).body;
    expect((await send(alice, `${path}/content`)).body.files).toHaveLength(2);
    expect((await post(revision)).body.ending).toMatchObject({ how: "posted" });
  });

  test("that is opened again loses no answer that the agent has not had", async () => {
    const { pull, agent } = await scene();
    const open = (input) => agent.call("open_code_diff", { ...input, timeoutSeconds: 0 });
    const { launchId } = await open(pull.ref);
    const answer = async (how, body) => {
      const edits = [{ entry: { type: "note", id: body, kind: "DISCUSS", body } }];
      const { revision } = (await send(alice, `/api/launches/${launchId}/draft`, { edits })).body;
      await send(alice, `/api/launches/${launchId}/finish`, { how, revision });
    };

    await answer("discuss", "First?");
    const { notes, continuation } = await open(pull.ref);
    expect(notes).toMatchObject([{ body: "First?" }]);
    expect(await open({ continuation })).toMatchObject({ status: "waiting" });

    await answer("discuss", "Second?");
    const second = await open({ continuation });
    expect(second.notes).toMatchObject([{ body: "Second?" }]);

    await open({ continuation: second.continuation });
    await answer("sent", "Third?");
    expect(await open(pull.ref)).toMatchObject({ launchId, notes: [{ body: "Third?" }] });
    expect(await open(pull.ref)).toMatchObject({ status: "opened" });
  });

  test("tells a waiting command whether its failure is worth another try", async () => {
    const { pull, agent } = await scene();
    const metaOf = async (name, input) => (await agent.client.callTool({ name, arguments: input }))._meta;

    expect(await metaOf("pr_wait", { launchId: "review_unknown" })).not.toHaveProperty("pullwire/temporary");
    await stack.faults({ failRequests: 1 });
    expect(await metaOf("open_code_diff", pull.ref)).toMatchObject({ "pullwire/temporary": true });
  });

  test("does not post an order to a bot that the agent prefilled", async () => {
    const { pull, agent, posted } = await scene();
    const { launchId } = await agent.call("open_code_diff", { ...pull.ref, comments: [{ body: "@dependabot merge" }] });
    const { body } = await send(alice, `/api/launches/${launchId}/finish`, {
      revision: 0,
      how: "posted",
      verdict: "approve",
    });

    expect([await posted(), body.error]).toEqual([[], expect.stringContaining('"@dependabot merge"')]);
  });

  test("shows a push whose webhook has not come", async () => {
    const { pull, agent } = await scene();
    await agent.call("pr_status", pull.ref);
    await stack.quiet();
    await stack.faults({ dropWebhooks: 1 });
    await pull.push({ "late.txt": "1\n" });

    const path = `/api/launches/${(await agent.call("open_code_diff", pull.ref)).launchId}`;
    expect((await send(alice, `${path}/content`)).body.files).toMatchObject([{ path: "a.txt" }, { path: "late.txt" }]);
    expect((await send(alice, path)).body.pull).toMatchObject({ headSha: pull.headSha, moved: false });
  });

  test("reads files, and a merged pull request, from GitHub", async () => {
    const own = await stack.createRepo({ files: { "docs/größe 1.md": "a\r\nb\r\n" } });
    const merged = await own.openPull({ files: { "b.txt": "b\n" } });
    await merged.merge();
    const agent = await stack.agent("alice", { toolsets: "human" });
    const contentOf = async (tool, input) =>
      (await send(alice, `/api/launches/${(await agent.call(tool, input)).launchId}/content`)).body;

    expect(await contentOf("open_code", { repo: own.name, path: "docs/größe 1.md", range: "2-9" })).toMatchObject({
      files: [
        {
          path: "docs/größe 1.md",
          lines: [
            [1, 1, "a\r"],
            [2, 2, "b\r"],
          ],
        },
      ],
      focus: { start: 2, end: 2 },
    });
    expect((await contentOf("open_code_diff", { args: merged.url })).files).toMatchObject([{ path: "b.txt" }]);
    for (const path of ["docs", "nothing.md", "../b.txt"]) {
      await expect(contentOf("open_code", { repo: own.name, path })).rejects.toThrow("has no file");
    }
  });

  test("says what to do instead when it cannot be opened", async () => {
    const { agent } = await scene();
    const open = (input) => agent.call("open_code_diff", input);

    await expect(open({})).rejects.toThrow("can read a checkout");
    await expect(open({ args: "main...topic" })).rejects.toThrow("can read a checkout");
    await expect(open({ diff: "hello" })).rejects.toThrow("not a diff");
    await expect(open(upload("é".repeat(5_300_000)))).rejects.toThrow("over 10 MB");
    await expect(open(upload("\n".repeat(200_001)))).rejects.toThrow("over 200,000 lines");
    expect(await open({ diff: "" })).toMatchObject({ status: "empty" });
  });

  test("keeps a large upload whole across a restart", async () => {
    const { agent } = await scene();
    const text = "😀x".repeat(700_000);
    const { launchId } = await agent.call("open_code_diff", upload(text));
    await stack.restart();

    const { files } = (await send(alice, `/api/launches/${launchId}/content`)).body;
    expect(files[0].lines[0][2] === text).toBe(true);
  });
});

test("a merged pull request of over 300 files opens with all of them", async () => {
  const files = Object.fromEntries(Array.from({ length: 301 }, (_, index) => [`many/${index}.txt`, `${index}\n`]));
  const pull = await (await stack.createRepo()).openPull({ by: stack.bob, files });
  await pull.merge("merge");
  const { launchId } = await (await stack.agent("alice", { toolsets: "human" })).call("open_code_diff", pull.ref);

  expect((await send(alice, `/api/launches/${launchId}/content`)).body.files).toHaveLength(301);
});

test("code goes a day after its review ends, an unanswered request after a day, and the rest after 30", async () => {
  const { agent, ask, posted } = await scene();
  const comments = [{ path: "new.txt", line: 1, body: "Rename it." }];
  const open = async (text) =>
    (await agent.call("open_code_diff", { uploads: [{ path: "new.txt", text }], comments })).launchId;
  const [ended, abandoned, unanswered] = [await open("secret()\n"), await open("other()\n"), await ask()];
  const result = (launchId) => agent.call("pr_wait", { launchId, timeoutSeconds: 0 });
  const content = async (id) => (await send(alice, `/api/launches/${id}/content`)).body;

  await send(alice, `/api/launches/${ended}/finish`, { how: "sent", revision: 0 });
  expect((await result(ended)).prompt).toContain("secret()");

  await stack.advance(25 * 3600_000);
  await expect.poll(() => content(ended)).toBeNull();
  expect(await result(ended)).toMatchObject({
    notes: [{ body: "Rename it." }],
    prompt: expect.not.stringContaining("secret()"),
  });
  expect((await content(abandoned)).files).toHaveLength(1);
  expect((await unanswered.press()).body.answer.status).toBe("expired");
  expect(await posted()).toEqual([]);

  await stack.advance(29 * 24 * 3600_000);
  await expect.poll(() => result(abandoned).catch(String)).toContain("You have no launch");
});
