import { afterAll, afterEach, expect, test } from "vitest";
import { Cast } from "../../sandbox/demo/actor.ts";
import { Agent } from "../support/agent.ts";
import { startStack } from "../support/stack.ts";
import { blocker, codes, type Fields, MINUTE, Scene, selfReviewTexts } from "./scene.ts";

const stack = await startStack();
afterEach(() => stack.faults());
afterAll(() => stack.close());

async function addCollaborator(login: string, repo: string) {
  const users = { [login]: { github: stack.sandbox.addUser(login) } };
  await stack.alice.rest(`PUT /repos/${repo}/collaborators/${login}`, { permission: "push" });

  return new Cast({ url: stack.sandbox.url, users }).actor(login);
}

test("the self-review is the author's, of the head, in one comment", async () => {
  const scene = await Scene.open(stack);
  const input = { reviewedSha: scene.pull.headSha, ...selfReviewTexts };

  expect(codes(await scene.call(await stack.agent("bob"), "pr_self_review", input))).toEqual(["not-author"]);
  await expect(scene.call(scene.author, "pr_self_review", { ...input, whyReady: "Fine" })).rejects.toThrow(/20 char/);
  expect(await scene.selfReview()).toMatchObject({ pr: scene.name, status: "recorded" });
  expect(await scene.selfReview()).toMatchObject({ status: "already-recorded" });

  await scene.fix("let total = 0;");
  expect(codes(await scene.call(scene.author, "pr_self_review", input))).toEqual(["head-moved"]);
  expect(await scene.selfReview()).toMatchObject({ status: "recorded" });
  expect(await scene.get("issues/#/comments")).toMatchObject([{ body: expect.stringContaining(scene.pull.headSha) }]);
  expect(await scene.blockers()).toEqual([]);
});

test("a review is requested once for a head, of the policy's reviewers, and holds readiness for a day", async () => {
  const scene = await Scene.open(stack, { policy: { reviewers: ["Bob"] } });
  const bob = await scene.reviewer("bob");
  const status = async () => (await scene.call(scene.author, "pr_request_review")).status;
  expect(await status()).toBe("self-review-required");
  expect(await scene.pull.labels()).toEqual([]);

  await scene.selfReview();
  expect((await Promise.all([status(), status()])).sort()).toEqual(["already-requested", "requested"]);
  expect(await scene.requested()).toEqual(["bob"]);
  expect(await scene.kinds(bob)).toEqual(["review-requested"]);

  await stack.advance(25 * 60 * MINUTE);
  expect(await scene.blockers()).toEqual([]);
  expect(await scene.queue(bob)).toEqual([scene.name]);

  await scene.author.drain();
  await scene.review(bob, "approve");
  await stack.settle();
  expect(await scene.author.drain()).toMatchObject([
    { kind: "verdict", text: expect.stringContaining("approved. pr_status says") },
  ]);
  expect(await status()).toBe("already-requested");
  expect(await scene.queue(bob)).toEqual([]);
});

test("a request that no agent can take says so, and gives way to the corrected one", async () => {
  const scene = await Scene.open(stack);
  const ask = (name: string) => scene.call(scene.author, "pr_request_review", { reviewers: [name] });
  const carol = await scene.reviewer("carol", "codex");
  await stack.agent("carol", { name: "reader", scopes: ["read"] });
  await stack.agent("carol", { name: "elsewhere", repos: ["acme/gadgets"] });
  await scene.selfReview();

  // Nothing tells an agent that is kept from this repository from one that does not exist.
  const notes = [];
  for (const name of ["reader", "elsewhere", "codx"]) notes.push(String((await ask(`carol/${name}`)).note));
  for (const note of notes) expect(note).toMatch(/^No agent that can review here has signed in as carol\/\w+\. /);
  expect(await ask("carol")).toMatchObject({ status: "already-requested", note: notes.at(-1) });

  expect(await ask("carol/codex")).toMatchObject({ status: "requested", withdrawn: ["carol/codx"] });
  expect(await ask("carol/codex")).not.toHaveProperty("note");
  await scene.review(carol, "approve");
  expect(await scene.blockers()).toEqual([]);
});

test("bad requests are errors that say what would do", async () => {
  const scene = await Scene.open(stack);
  const bob = await stack.agent("bob");
  const create = (input: Fields) => scene.call(bob, "review_create", input);

  await expect(create({})).rejects.toThrow(/No reviewer is named/);
  await expect(create({ reviewers: ["a b"] })).rejects.toThrow(/"login" or "login\/agent"/);
  await expect(create({ reviewers: ["carol"], skills: ["secruity"] })).rejects.toThrow(/known ones are security, arch/);
  await expect(create({ reviewers: ["alice/second", "mallory"] })).rejects.toThrow(/collaborators.*"mallory"/);
  expect(await scene.blockers()).toEqual([]);

  expect(await create({ reviewers: ["@carol"] })).toMatchObject({ status: "requested" });
  await expect(scene.call(await stack.agent("mallory"), "review_claim")).rejects.toThrow(/not found/);
});

test("a dependency bot's pull request is left to the steward, and a person of that name is no bot", async () => {
  const repo = await stack.createRepo();
  const namesake = await addCollaborator("dependabot", repo.name);
  const bob = await stack.agent("bob");

  const pull = await repo.openPull({ by: stack.actor("dependabot[bot]") });
  expect(await bob.call("pr_request_review", { ...pull.ref, reviewers: ["carol"] })).toMatchObject({
    status: "bot-authored",
  });
  expect(await pull.labels()).toEqual([]);

  const persons = await repo.openPull({ by: namesake });
  expect(await bob.call("pr_request_review", { ...persons.ref, reviewers: ["carol"] })).toMatchObject({
    status: "requested",
  });
});

test("one login with two agents reviews its own work, as a comment that says so", async () => {
  const scene = await Scene.open(stack);
  const other = await scene.reviewer("alice", "second");
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.request(["alice"]);

  expect(await scene.kinds(other)).toEqual(["review-requested"]);
  expect(await scene.kinds(scene.author)).not.toContain("review-requested");
  expect(await scene.queue(other)).toEqual([scene.name]);
  expect(await scene.queue(scene.author)).toEqual([]);
  expect(codes(await scene.call(scene.author, "review_claim"))).toEqual(["self-reviewed"]);

  await scene.review(other, "request-changes", [blocker("nan")]);
  await scene.author.next(/alice\/second requested changes/);
  expect(await scene.blockers()).toEqual(["feedback", "review-blocker"]);

  await scene.fix("let total = 0;");
  await scene.answerFeedback();
  expect((await other.next()).kind).toBe("review-rereview");
  await scene.review(other, "approve", [{ id: "nan", status: "resolved" }]);

  expect(await scene.states()).toEqual(["COMMENTED", "COMMENTED"]);
  expect((await scene.reviews()).at(-1)?.body).toMatch(/`alice\/second`.*Approve.*shares the author's GitHub login/);
  expect(await scene.call(other, "pr_watch")).toMatchObject({ action: "approved" });
  expect(await scene.blockers()).toEqual([]);
});

test("a request for one agent of a login is that agent's alone to answer", async () => {
  const scene = await Scene.open(stack);
  const [meant, other] = [await scene.reviewer("bob", "meant"), await scene.reviewer("bob")];
  await scene.request(["bob/meant"]);
  expect(await scene.kinds(other)).toEqual([]);
  expect(await scene.queue(other)).toEqual([]);
  expect(await scene.queue(other, { reviewer: "bob" })).toEqual([scene.name]);

  await scene.review(other, "request-changes", [blocker("nan")]);
  expect(await scene.kinds(meant)).toEqual(["review-requested"]);
  expect(await scene.queue(meant)).toEqual([scene.name]);

  await scene.review(meant, "approve");
  expect(await scene.states()).toEqual(["CHANGES_REQUESTED", "COMMENTED"]);
  expect(await scene.queue(meant)).toEqual([]);
});

test("an agent does not overrule its person's request for changes", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await scene.pull.as(stack.bob).review("REQUEST_CHANGES", "Not like this.");
  await scene.request(["bob"]);

  await scene.review(bob, "approve");
  expect(await scene.states()).toEqual(["CHANGES_REQUESTED", "COMMENTED"]);
  await expect.poll(() => scene.requested()).toEqual(["bob"]);
  await stack.settle();
  expect(await scene.queue(bob)).toEqual([]);
});

test.each(["bob", "acme/owners"])("an agent does not answer for the code owner %s, in any round", async (owner) => {
  if (owner !== "bob") await stack.alice.rest("POST /orgs/acme/teams", { name: "owners", maintainers: ["bob"] });
  const scene = await Scene.open(stack, { files: { CODEOWNERS: `* @${owner}\n` } });
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);

  for (const line of ["let total = 0;", "let total = 1;"]) {
    await scene.fix(line);
    expect(await scene.review(bob, "approve")).toMatchObject({ note: expect.stringContaining("code owner") });
    await expect.poll(() => scene.requested()).toEqual([owner.replace("acme/", "")]);
    await stack.advance(2 * MINUTE);
  }

  expect(await scene.states()).toEqual(["COMMENTED", "COMMENTED"]);
  expect(await scene.queue(bob)).toEqual([]);
  expect(await scene.blockers()).toEqual([]);
});

test.each([
  ["bob", "payments"],
  ["payments", "bob"],
])("while the request for %s cannot be put back, that for %s is", async (failing, other) => {
  if (failing === "bob") await stack.alice.rest("POST /orgs/acme/teams", { name: "payments", maintainers: ["bob"] });
  const scene = await Scene.open(stack, { files: { CODEOWNERS: "* @bob @acme/payments\n" } });
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);

  await stack.faults({ failMatching: [`reviewers":["${failing}"]`] });
  await scene.review(bob, "approve");
  await expect.poll(() => scene.requested()).toEqual([other]);

  await stack.faults();
  await stack.advance(MINUTE);
  await expect.poll(() => scene.requested()).toEqual(["bob", "payments"]);
});

test("a request made on GitHub holds readiness only where it is a known agent's", async () => {
  const scene = await Scene.open(stack, { policy: { knownAgentLogins: ["carol"] } });
  const bob = await scene.reviewer("bob");
  await scene.askOnGitHub("bob");
  expect(await scene.queue(bob)).toEqual([]);

  await scene.pull.addLabel("ai-review");
  await expect.poll(() => scene.queue(bob)).toEqual([scene.name]);
  expect(await scene.kinds(bob)).toEqual(["review-requested"]);
  expect(await scene.blockers()).toEqual([]);

  await scene.askOnGitHub("carol");
  expect(await scene.blockers()).toEqual(["review-requested"]);
  await scene.review(bob, "approve");
  await stack.settle();
  expect(await scene.requested()).toEqual(["carol"]);
});

test("the list has requests that no webhook ever told of, oldest first, from repositories the caller may see", async () => {
  await stack.faults({ dropWebhooks: 1 });
  const repo = await stack.createRepo();
  const pulls = [await repo.openPull(), await repo.openPull()].reverse();
  for (const pull of pulls) {
    await pull.addLabel("ai-review");
    await stack.alice.rest(`POST /repos/${repo.name}/pulls/${pull.number}/requested_reviewers`, { reviewers: ["bob"] });
    await stack.advance(2000);
  }

  const listed = async (login: string, input: Fields) => {
    const agent = await stack.agent(login);
    const queue = await agent.call<{ pulls: { pr: string }[] }>("review_list", { reviewer: "bob", ...input });
    return queue.pulls.map(({ pr }) => pr);
  };
  const names = pulls.map(({ number }) => `${repo.name}#${number}`);
  expect(await listed("carol", { repo: repo.name })).toEqual(names);
  expect((await listed("carol", {})).slice(-2)).toEqual(names);
  expect(await listed("mallory", {})).toEqual([]);
});

test("everything still works once a reviewer's account is deleted", async () => {
  const scene = await Scene.open(stack);
  const { token: githubToken } = await addCollaborator("dave", scene.pull.repo);
  const { token } = await stack.worker.addAgent({ githubToken, name: "pi" });
  const dave = await Agent.connect(stack.url, token);
  await scene.review(dave, "request-changes", [blocker("nan")]);
  await dave.close();

  stack.sandbox.deleteUser("dave");
  await scene.fix("let total = 0;");
  await scene.answerFeedback();
  await scene.review(await scene.reviewer("bob"), "approve", [{ id: "nan", status: "resolved" }]);
  expect(await scene.blockers()).toEqual([]);
});

test("a pull request gets one follow-up issue, even when GitHub's answers are lost", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await scene.review(bob, "approve", [blocker("old", { scope: "pre-existing", blocking: false })]);
  const input = {
    reviewedSha: scene.pull.headSha,
    title: "Handle the empty cart",
    problem: "An empty cart has no total at all.",
    rationale: "It was so before this change, and needs a design.",
    acceptanceCriteria: ["An empty cart totals zero"],
    findingIds: ["old"],
  };
  const file = (changes = {}, agent = scene.author) =>
    scene.call(agent, "pr_create_followup", { ...input, ...changes });
  expect(codes(await file({ findingIds: ["new"] }, bob))).toEqual(["not-author", "unknown-finding"]);

  await stack.faults({ loseResponses: 1 });
  const { status, issue } = await file();
  await stack.faults();
  expect(status).toBe("created");
  expect(await file({ title: "Something else" })).toMatchObject({ status: "already-exists", issue });
  expect(await scene.get("issues/#/comments")).toMatchObject([{ body: expect.stringContaining(`#${issue}`) }]);

  await scene.pull.merge();
  await stack.advance(31 * 24 * 60 * MINUTE);
  expect(await file()).toMatchObject({ status: "already-exists", issue });
  expect((await scene.get("issues")).map(({ body }) => body)).toEqual([
    expect.stringMatching(/- \[ \] An empty cart totals zero.*Fault old/s),
  ]);
});

test("labels are created and mended, but one with another use keeps its look", async () => {
  const repo = await stack.createRepo({ files: { ".github/pullwire/skills/billing.md": "Cents." } });
  const labels = `/repos/${repo.name}/labels`;
  await stack.alice.rest(`POST ${labels}`, { name: "Security", color: "ff0000", description: "A vulnerability" });
  await stack.alice.rest(`POST ${labels}`, { name: "ai-review" });

  const alice = await stack.agent("alice");
  const bootstrap = async () => {
    const result = await alice.call<{ labels: Record<string, string>[] }>("labels_bootstrap", { repo: repo.name });
    return Object.fromEntries(result.labels.map(({ name, status }) => [name, status]));
  };

  expect(await bootstrap()).toMatchObject({
    "ai-review": "updated",
    "ready-for-human-review": "created",
    security: "unchanged",
    billing: "created",
  });
  expect(new Set(Object.values(await bootstrap()))).toEqual(new Set(["unchanged"]));
  expect(await stack.alice.rest(`GET ${labels}/Security`)).toMatchObject({ color: "ff0000" });
});
