import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { blocker, codes, MINUTE, PATH, Scene, source } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const confirm = (findingId: string) => ({ findingId, disposition: "confirm", rationale: "I saw it fail too." });

test("three agents converge in three rounds, each woken in turn", async () => {
  const scene = await Scene.open(stack);
  const { pull, author } = scene;
  const [bob, carol] = [await scene.reviewer("bob", "claude"), await scene.reviewer("carol", "pi")];

  await scene.call(author, "pr_monitor", { action: "start" });
  await scene.request(["bob", "carol"], { skills: ["security"], note: "PLANTED note" });
  expect(await scene.kinds(bob)).toEqual(["review-requested"]);
  expect(await scene.kinds(carol)).toEqual(["review-requested"]);
  expect(await scene.blockers()).toEqual(["review-requested"]);

  expect(await scene.call(bob, "review_claim")).toMatchObject({ pr: scene.name, role: "anchor", mode: "initial" });
  expect(await scene.call(carol, "review_claim")).toMatchObject({ role: "enricher" });
  expect(await scene.enrich(carol, "agree")).toMatchObject({ status: "waiting" });

  expect(await scene.complete(bob, "request-changes", { findings: [blocker("nan")] })).toMatchObject({
    superseded: false,
  });
  await author.next(/bob\/claude requested changes/);
  expect(await scene.kinds(carol)).toEqual(["review-primary"]);
  expect(codes(await scene.enrich(carol, "agree"))).toEqual(["assessment-missing"]);

  const second = { assessments: [confirm("nan")], newFindings: [blocker("overflow")] };
  expect(await scene.enrich(carol, "mixed", second)).toMatchObject({ status: "enriched" });
  await author.next(/carol\/pi gave a second opinion \(mixed; 1 blocking finding\)/);
  expect(await scene.call(bob, "pr_watch")).toMatchObject({ action: "wait", headMoved: false });

  // Neither a push nor an answer calls the reviewers back while CI is still running.
  await pull.push(source("let total = 0;"));
  await pull.check("test", "in_progress");
  await stack.settle();
  await scene.answerFeedback();
  expect(await scene.kinds(bob)).toEqual([]);
  await pull.check("test", "success");
  expect((await bob.next()).kind).toBe("review-rereview");
  expect((await carol.next()).kind).toBe("review-rereview");
  await expect.poll(() => scene.queue(bob)).toEqual([scene.name]);
  expect(await scene.call(bob, "pr_watch")).toMatchObject({ action: "re-review", headMoved: true });

  expect(await scene.call(bob, "review_claim")).toMatchObject({
    reviewHistory: { mode: "rereview", needsStatus: ["nan", "overflow"] },
  });
  expect(codes(await scene.complete(bob, "approve"))).toEqual(["status-missing", "status-missing"]);
  const statuses = [
    { id: "nan", status: "resolved" },
    { id: "overflow", status: "still-open" },
  ];
  await scene.complete(bob, "request-changes", { findings: statuses });
  await scene.call(carol, "review_claim");
  await scene.enrich(carol, "agree", { assessments: [confirm("overflow")] });

  // Nor does passing CI, while their feedback is unanswered.
  await scene.fix("let total = 0n;");
  expect(await scene.kinds(bob)).toEqual([]);
  await scene.answerFeedback();
  expect((await bob.next()).kind).toBe("review-rereview");

  expect(await scene.call(bob, "review_claim")).toMatchObject({ mode: "convergence" });
  const resolved = { id: "overflow", status: "resolved" };
  const late = { findings: [resolved, blocker("naming", { severity: "medium" })] };
  expect(codes(await scene.complete(bob, "request-changes", late))).toEqual(["late-blocker"]);
  await scene.complete(bob, "approve", { findings: [resolved] });

  await author.next(/bob\/claude approved/);
  await expect.poll(() => pull.labels()).toEqual(["ai-review", "security", "ready-for-human-review"]);
  expect(await scene.states()).toEqual([
    "CHANGES_REQUESTED",
    "COMMENTED",
    "CHANGES_REQUESTED",
    "COMMENTED",
    "APPROVED",
  ]);
  expect(await scene.queue(carol)).toEqual([]);
  expect(JSON.stringify([author.seen, bob.seen, carol.seen])).not.toMatch(/PLANTED|Fault|overflow/);
});

test("spent rounds give the turn to a person, and call nobody back", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");

  await scene.review(bob, "request-changes", [blocker("nan")]);
  for (const line of ["let total = 1;", "let total = 2;"]) {
    await scene.fix(line);
    await scene.review(bob, "request-changes", [{ id: "nan", status: "still-open" }]);
  }
  await scene.fix("let total = 3;");
  await scene.answerFeedback();

  expect(await scene.call(scene.author, "pr_status")).toMatchObject({ turn: { who: "person" } });
  expect(await scene.call(bob, "pr_watch", { maxReviewRounds: 10 })).toMatchObject({ action: "hold-for-human" });
  expect(await scene.kinds(bob)).toEqual([]);
});

test("after a dispute the reviewer is asked again, and replaces their verdict at the same head", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await scene.review(bob, "request-changes", [blocker("nan")]);
  expect(codes(await scene.call(bob, "review_claim"))).toEqual(["already-reviewed"]);

  await scene.answerFeedback();
  expect(await scene.kinds(bob)).toEqual([]);
  await stack.advance(6 * MINUTE);
  expect(await scene.kinds(bob)).toEqual(["review-rereview"]);

  expect(await scene.call(bob, "review_claim")).toMatchObject({
    role: "anchor",
    reviewHistory: { replies: expect.arrayContaining([expect.objectContaining({ path: PATH })]) },
  });
  const findings = [{ id: "nan", status: "resolved" }];
  expect(codes(await scene.complete(bob, "comment", { findings }))).toEqual(["stranded-verdict"]);
  expect(await scene.complete(bob, "approve", { findings })).toMatchObject({ superseded: false });
  expect(await scene.states()).toEqual(["CHANGES_REQUESTED", "APPROVED"]);
  expect(await scene.blockers()).toEqual([]);
});

test("a second opinion's blocker counts against an approval", async () => {
  const scene = await Scene.open(stack);
  const [bob, carol] = [await scene.reviewer("bob"), await scene.reviewer("carol")];
  await scene.review(bob, "approve");

  expect(await scene.review(carol, "request-changes", [blocker("nan")])).toMatchObject({ superseded: true });
  await scene.answerFeedback();
  expect(await scene.states()).toEqual(["APPROVED", "COMMENTED"]);
  expect(await scene.blockers()).toEqual(["review-blocker"]);

  expect((await scene.call(scene.author, "pr_status")).next).toMatch(/You have replied/);
  expect(await scene.call(carol, "pr_watch")).toMatchObject({ reason: expect.stringContaining("has replied") });
});

test("a second opinion carries its verdict where it replaces the reviewer's own", async () => {
  const scene = await Scene.open(stack);
  const [bob, carol] = [await scene.reviewer("bob"), await scene.reviewer("carol")];
  await scene.review(bob, "request-changes", [blocker("nan")]);
  await scene.fix("let total = 0;");
  await scene.review(carol, "approve", [{ id: "nan", status: "resolved" }]);

  await scene.call(bob, "review_claim");
  await scene.enrich(bob, "agree");
  expect(await scene.states()).toEqual(["CHANGES_REQUESTED", "APPROVED", "APPROVED"]);
});

test("a second opinion carries its verdict while the branch needs more approvals", async () => {
  const scene = await Scene.open(stack);
  await stack.alice.rest(`PUT /repos/${scene.pull.repo}/branches/main/protection`, {
    required_status_checks: null,
    enforce_admins: false,
    restrictions: null,
    required_pull_request_reviews: { required_approving_review_count: 2 },
  });
  await stack.settle();
  await scene.review(await scene.reviewer("bob"), "approve");

  const carol = await scene.reviewer("carol");
  await scene.call(carol, "review_claim");
  await scene.enrich(carol, "agree");
  expect(await scene.states()).toEqual(["APPROVED", "APPROVED"]);
  expect(await scene.blockers()).toEqual([]);
});

test("a dismissal ends the blockers, and leaves the next word to a person", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await scene.review(bob, "approve");
  await scene.fix("let total = 1;");
  await scene.review(bob, "request-changes", [blocker("nan", { path: undefined })]);

  const { repo, number } = scene.pull;
  const id = (await scene.reviews()).at(-1)?.id;
  await stack.alice.rest(`PUT /repos/${repo}/pulls/${number}/reviews/${id}/dismissals`, { message: "Not so." });

  await expect.poll(() => scene.blockers()).toEqual([]);
  expect(await scene.call(bob, "pr_watch")).toMatchObject({ action: "hold-for-human" });
});

test("pr_watch follows a verdict through a lower cap, a person's request and the close", async () => {
  const scene = await Scene.open(stack, { files: { CODEOWNERS: "* @carol\n" } });
  const bob = await scene.reviewer("bob");
  const action = async (input = {}) => (await scene.call(bob, "pr_watch", input)).action;
  expect(await action()).toBe("none");

  await scene.review(bob, "request-changes", [blocker("nan")]);
  await scene.fix("let total = 0;");
  expect(await scene.requested()).toEqual(["carol"]);
  expect(await action()).toBe("re-review");
  expect(await action({ maxReviewRounds: 1 })).toBe("hold-for-human");

  await scene.pull.as(stack.carol).review("REQUEST_CHANGES", "No.");
  await expect.poll(() => action()).toBe("hold-for-human");
  await scene.pull.as(stack.carol).review("APPROVE");
  await expect.poll(() => action()).toBe("re-review");
  await scene.askOnGitHub("carol");
  expect(await action()).toBe("hold-for-human");

  expect(await scene.blockers()).toEqual(["feedback", "review-blocker"]);
  await scene.answerFeedback();
  expect(await scene.call(scene.author, "pr_status")).toMatchObject({
    blockers: [{ code: "review-blocker" }],
    turn: { who: "person" },
    next: expect.stringMatching(/"carol".*no reviewer is asked again/),
  });

  await scene.pull.close();
  await expect.poll(() => action()).toBe("abandoned");
});

test("an approval does not count for the head that follows it", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await scene.review(bob, "approve");
  await scene.fix("let total = 1;");

  expect(await scene.call(bob, "pr_watch")).toMatchObject({ action: "approved", headMoved: true });
  await scene.selfReview();
  expect(await scene.call(scene.author, "pr_request_review", { reviewers: ["bob"] })).toMatchObject({
    status: "requested",
  });
  expect(await scene.call(bob, "review_claim")).toMatchObject({ role: "anchor", headSha: scene.pull.headSha });
});
