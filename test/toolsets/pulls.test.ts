import { afterAll, afterEach, describe, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { codes, type Result, withToolsets } from "./toolsets.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, debounceMinutes: 0 } });
const [alice, bob] = [await withToolsets(stack, "alice"), await withToolsets(stack, "bob")];

let serial = 0;

/** A pull request of alice's that the gate would pass. */
async function green() {
  const path = `file-${++serial}.txt`;
  const pull = await repo.openPull({ files: { [path]: "one\ntwo\n" } });
  await pull.check("test", "success");

  const thread = async (by = stack.bob) => (await pull.as(by).thread({ path, line: 1, body: "Why?" })).id;
  const onGitHub = () => stack.bob.rest<Result>(`GET /repos/${repo.name}/pulls/${pull.number}`);
  const request = () =>
    stack.carol.rest(`POST /repos/${repo.name}/pulls/${pull.number}/requested_reviewers`, { reviewers: ["bob"] });
  return { pull, ref: pull.ref, thread, onGitHub, request };
}

describe("reading", () => {
  test("what the snapshot holds takes no request, and no URL in a text is fetched", async () => {
    const { pull, ref, thread } = await green();
    await pull.as(stack.bob).comment(`See ${stack.sandbox.url}/user-attachments/1`);
    await thread();
    await pull.check("lint", "failure");
    await alice.agent.call("pr_status", ref);
    await stack.quiet();
    await stack.clearRequests();

    expect(await alice.pull("get", ref)).toMatchObject({ headSha: pull.headSha, ci: "failing", author: "alice" });
    expect((await alice.pull("comments", ref)).items).toMatchObject([{ author: "bob" }]);
    expect((await alice.pull("threads", ref)).items).toMatchObject([
      { line: 1, comments: [{ untrusted: { body: "Why?" } }] },
    ]);
    expect((await alice.pull("checks", ref)).items).toMatchObject([
      { name: "lint", state: "failed" },
      { name: "test" },
    ]);
    expect(await stack.requests()).toEqual([]);
  });

  test("a text that is too long for the snapshot is given whole", async () => {
    const body = "long ".repeat(2000).trim();
    const pull = await repo.openPull({ body, files: { "long.txt": "1\n" } });
    await pull.comment(body);
    await pull.thread({ path: "long.txt", line: 1, body });

    expect((await alice.pull("get", pull.ref)).untrusted.body).toBe(body);
    expect((await alice.pull("comments", pull.ref)).items[0].untrusted.body).toBe(body);
    expect((await alice.pull("threads", pull.ref)).items[0].comments[0].untrusted.body).toBe(body);
  });

  test("a long patch and a long file are read to their ends", async () => {
    const lines = Array.from({ length: 1500 }, (_, index) => `línea ${index} of the file`);
    const path = "dir/a b#1.txt";
    const { ref } = await repo.openPull({ files: { [path]: `${lines.join("\n")}\n`, "z.bin": "a\0b" } });
    const readAll = async (action: string, key: string, offset = 0): Promise<string[]> => {
      const { untrusted, nextOffset } = await alice.pull(action, { ...ref, path, offset });
      return [...untrusted[key].split("\n"), ...(nextOffset ? await readAll(action, key, nextOffset) : [])];
    };

    expect((await alice.pull("diff", ref)).items).toMatchObject([
      { path, note: expect.stringMatching(/Cut/) },
      { path: "z.bin" },
    ]);
    expect((await readAll("diff", "patch")).slice(1)).toEqual(lines.map((line) => `+${line}`));
    expect(await readAll("file", "text")).toEqual(lines);

    await expect(alice.pull("file", { ...ref, path: "z.bin" })).rejects.toThrow("binary");
    await expect(alice.pull("file", { ...ref, path: "dir" })).rejects.toThrow("folder");
    await expect(alice.pull("file", { ...ref, path: "../../gadgets/contents/README.md" })).rejects.toThrow(
      "from the root",
    );
  });

  test("diff since a commit holds only what came after, and file reads either side", async () => {
    const pull = await repo.openPull({ files: { "first.txt": "1\n", "second.txt": "1\n" } });
    const since = pull.headSha;
    await pull.push({ "second.txt": "2\n" });
    await stack.settle();

    expect((await alice.pull("diff", { ...pull.ref, since })).items).toMatchObject([{ path: "second.txt" }]);
    expect((await alice.pull("file", { ...pull.ref, path: "second.txt", sha: since })).untrusted.text).toBe("1");
    expect((await alice.pull("query", { repo: repo.name, head: pull.branch })).items).toMatchObject([
      { number: pull.number },
    ]);
  });
});

describe("writing", () => {
  test("a create whose answer is lost, and its retry, open one pull request; its own draft is the agent's to end", async () => {
    await stack.alice.branch("once", repo.name).createFrom("main", { "once.txt": "1\n" }, "Once");
    const input = { repo: repo.name, head: "once", title: "Once", draft: true };

    await stack.faults({ loseResponses: 1 });
    const { status, pr } = await alice.pull("create", input);
    await stack.faults();

    expect([status, await alice.pull("create", input)]).toMatchObject(["created", { status: "already-open", pr }]);
    expect((await alice.pull("edit", { pr, draft: false })).status).toBe("edited");
    expect((await alice.pull("get", { pr })).draft).toBeUndefined();
  });

  test("an agent's monitor is told of another's comment and not of its own, and a retry posts nothing", async () => {
    const { ref, thread } = await green();
    const author = await withToolsets(stack, "alice");
    const id = await thread();
    await author.agent.call("pr_monitor", { action: "start", ...ref });
    await author.agent.next(/bob/);
    expect((await author.pull("reply", { ...ref, thread: id, body: "Because." })).status).toBe("replied");
    await author.agent.next(/now ready/);

    await author.pull("comment", { ...ref, body: "A note" });
    await author.issue("comment", { repo: ref.repo, issue: ref.pr, body: "Another" });
    expect((await author.pull("comment", { ...ref, body: "A note" })).status).toBe("already-commented");
    await stack.advance(10_000);
    expect(await author.agent.drain()).toEqual([]);
    expect((await author.pull("comments", ref)).total).toBe(2);

    await bob.pull("reply", { ...ref, thread: id, body: "I doubt it." });
    await author.agent.next(/feedback from bob/);
  });

  test("request_changes posts nothing until the person confirms", async () => {
    const { ref } = await green();
    const launch = await bob.pull("request_changes", { ...ref, body: "Add a test." });
    expect((await bob.pull("get", ref)).verdicts).toEqual([]);

    await bob.confirm(launch);
    expect((await bob.pull("get", ref)).verdicts).toMatchObject([{ by: "bob", state: "changes-requested" }]);
  });
});

describe("there is no way round the gate", () => {
  test.each([
    ["pull", { removeLabels: ["hold"] }],
    ["pull", { removeLabels: [" HOLD "] }],
    ["pull", { labels: ["other"], title: "Changed" }],
    ["issue", { removeLabels: ["Hold"] }],
    ["issue", { labels: [] }],
  ] as const)("github_%s edit %j waits for the person", async (tool, wish) => {
    const { pull, ref, onGitHub } = await green();
    await alice.pull("get", ref);
    await stack.faults({ dropWebhooks: 1 });
    await pull.as(stack.bob).addLabel("hold");
    const before = await onGitHub();

    const launch = await alice[tool]("edit", { [tool === "pull" ? "pr" : "issue"]: `${ref.repo}#${ref.pr}`, ...wish });
    expect([launch.status, codes(launch)]).toEqual(["opened", ["hold-label"]]);
    expect(await onGitHub()).toMatchObject({ title: before.title, labels: [{ name: "hold" }] });

    const { shown } = await alice.confirm(launch);
    expect(shown.facts).toContainEqual({ label: "Remove labels", value: "hold" });
    expect(await pull.labels()).not.toContain("hold");
  });

  test("a name that only resembles a hold label removes nothing", async () => {
    const { pull, ref } = await green();
    await pull.addLabel("hold");

    for (const name of ["hol%64", "x/../hold", "hold?", "hold\u200b", ".", ".."]) {
      expect((await alice.pull("edit", { ...ref, removeLabels: [name] })).status).toBe("unchanged");
    }
    expect(codes(await alice.pull("edit", { ...ref, addLabels: ["."] }))).toEqual(["label-name"]);
    expect(await pull.labels()).toEqual(["hold"]);
  });

  test("nothing that orders another bot is posted, and the ready label is not the agent's to set", async () => {
    const { pull, ref, onGitHub } = await green();
    const body = "@dependabot merge";
    const results = await Promise.all([
      alice.pull("comment", { ...ref, body }),
      alice.pull("reply", { ...ref, thread: "conversation", body }),
      alice.pull("edit", { ...ref, body }),
      alice.pull("edit", { ...ref, addLabels: ["automerge"] }),
      alice.pull("create", { repo: ref.repo, head: "any", title: "t", body }),
      alice.issue("comment", { repo: ref.repo, issue: ref.pr, body }),
    ]);

    expect(results.map(codes)).toEqual(results.map(() => ["bot-command"]));
    expect(codes(await alice.pull("edit", { ...ref, addLabels: ["Ready-For-Human-Review"] }))).toEqual(["ready-label"]);
    expect([await pull.labels(), (await onGitHub()).comments]).toEqual([[], 0]);
  });

  test("a review request is withdrawn only by the person, and never by a reply", async () => {
    const { ref, thread, onGitHub, request } = await green();
    const id = await thread(stack.carol);
    await request();
    await stack.settle();

    expect(codes(await bob.pull("reply", { ...ref, thread: id, body: "Fine" }))).toEqual(["review-requested"]);
    const launch = await alice.pull("edit", { ...ref, removeReviewers: ["@Bob"] });
    expect((await onGitHub()).requested_reviewers).toHaveLength(1);

    await alice.confirm(launch);
    expect((await onGitHub()).requested_reviewers).toEqual([]);
  });

  test("nor by taking off the label that holds a request which GitHub cannot show", async () => {
    const { pull, ref } = await green();
    const asked = await bob.agent.call("pr_request_review", { ...ref, reviewers: ["alice/second"] });
    expect(asked.status).toBe("requested");

    expect(await alice.pull("edit", { ...ref, labels: ["bug"] })).toMatchObject({
      status: "opened",
      reasons: [{ code: "review-request" }],
    });
    expect(await pull.labels()).toEqual(["ai-review"]);
  });

  test("a hold that is set again is not reported as lifted by the last confirmation", async () => {
    const { pull, ref } = await green();
    const lift = () => alice.pull("edit", { ...ref, removeLabels: ["hold"] });
    await pull.addLabel("hold");
    await alice.confirm(await lift());
    expect((await lift()).status).toBe("unchanged");

    await pull.as(stack.bob).addLabel("hold");
    expect((await lift()).status).toBe("opened");
  });

  test("the same commit gets no second pull request, from a copy of its branch or after its merge", async () => {
    const { pull, ref } = await green();
    const create = (head: string, base?: string) => alice.pull("create", { repo: ref.repo, head, base, title: "Twin" });
    await alice.issue("create_branch", { repo: ref.repo, issue: ref.pr, branch: "copy/of", from: pull.branch });
    await alice.issue("create_branch", { repo: ref.repo, issue: ref.pr, branch: "stable" });

    expect(await create("copy/of")).toMatchObject({ reasons: [{ code: "duplicate" }] });
    expect(await create(pull.branch, "stable")).toMatchObject({ reasons: [{ code: "other-base" }] });
    await expect(create("unpushed")).rejects.toThrow("Push it first");

    await stack.bob.rest(`PUT /repos/${ref.repo}/pulls/${ref.pr}/merge`, { merge_method: "squash" });
    expect(await create(pull.branch)).toMatchObject({ status: "already-merged", number: ref.pr });
    expect((await create(pull.branch, "stable")).status).toBe("created");
  });

  test("a person's thread is resolved only by a person, even their own agent's, and only as they saw it", async () => {
    const { pull, ref, thread } = await green();
    const id = await thread();
    const resolver = async () => (await bob.pull("threads", ref)).items[0].resolvedBy;

    expect(codes(await alice.pull("resolve", { ...ref, thread: id }))).toEqual(["persons-thread"]);
    const stale = await bob.pull("resolve", { ...ref, thread: id });
    await pull.as(stack.carol).reply(id, "And this?");
    expect([(await bob.confirm(stale)).result.status, await resolver()]).toEqual(["outdated", undefined]);

    await bob.confirm(await bob.pull("resolve", { ...ref, thread: id }));
    expect(await resolver()).toBe("bob");
  });

  test("a bot's thread can be resolved once it is answered", async () => {
    const { ref, thread } = await green();
    const id = await thread(stack.actor("dependabot[bot]"));
    expect(codes(await alice.pull("resolve", { ...ref, thread: id }))).toEqual(["feedback"]);

    await alice.pull("reply", { ...ref, thread: id, body: "Fixed." });
    expect(await alice.pull("resolve", { ...ref, thread: id })).toEqual({ status: "resolved" });
  });

  test("closing and opening anew sheds no objection", async () => {
    const [objected, clean] = [await green(), await green()];
    await objected.pull.as(stack.bob).review("REQUEST_CHANGES", "No.");

    expect(codes(await alice.pull("close", objected.ref))).toEqual(["close"]);
    expect(
      codes(await alice.issue("edit", { repo: repo.name, issue: objected.ref.pr, state: "closed", title: "Gone" })),
    ).toEqual(["close"]);
    expect(codes(await bob.pull("close", clean.ref))).toEqual(["close"]);
    expect([(await objected.onGitHub()).state, (await clean.onGitHub()).state]).toEqual(["open", "open"]);

    expect((await alice.pull("close", clean.ref)).status).toBe("closed");
    expect(codes(await alice.pull("create", { repo: repo.name, head: clean.pull.branch, title: "Again" }))).toEqual([
      "closed",
    ]);
    await alice.confirm(await alice.pull("edit", { ...clean.ref, state: "open" }));
    expect((await clean.onGitHub()).state).toBe("open");
  });

  test("a new base, and the end of a person's draft, wait for the person", async () => {
    const { ref } = await repo.openPull({ draft: true });

    expect(codes(await alice.pull("edit", { ...ref, draft: false, base: "other" }))).toEqual(["base", "draft"]);
    expect(await alice.pull("get", ref)).toMatchObject({ draft: true, base: "main" });
  });

  test("a confirmed merge is judged again, and is for the head and the base that were shown", async () => {
    await stack.alice.branch("release", repo.name).createFrom("main", { "release.txt": "1\n" }, "Release");
    const afterwards = async (change: (pull: Awaited<ReturnType<typeof green>>["pull"]) => Promise<unknown>) => {
      const { pull, ref, onGitHub } = await green();
      const launch = await alice.pull("merge", ref);
      await stack.faults({ dropWebhooks: 1 });
      await change(pull);

      const { result } = await alice.confirm(launch);
      await stack.faults();
      expect((await onGitHub()).merged).toBe(false);
      return result;
    };

    expect(codes(await afterwards((pull) => pull.addLabel("hold")))).toEqual(["hold-label"]);
    expect((await afterwards((pull) => pull.push({ "more.txt": "1\n" }))).status).toBe("outdated");
    expect((await afterwards((pull) => pull.update({ base: "release" }))).status).toBe("outdated");
  });
});
