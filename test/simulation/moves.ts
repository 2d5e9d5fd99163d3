import { persist } from "./world.ts";

const SENTENCE = "This sentence is long enough to pass for an explanation.";

async function headOf({ stack }, { api, pull }) {
  return (await stack.alice.rest(`GET ${api}/pulls/${pull.number}`)).head.sha;
}

/** What people and CI do on GitHub. They never meet a fault, though GitHub may refuse them. */
export const peoplesMoves = [
  async function push(world, subject) {
    await subject.pull.push({ [subject.file]: `${world.unique()}\n` });
    subject.raise("ci");
    await subject.pull.check("test", "in_progress");
  },
  ...Array(4).fill(async function pass(_, subject) {
    subject.lift("ci");
    await subject.pull.check("test", "success");
  }),
  async function fail(_, subject) {
    await subject.pull.check("test", "failure");
    subject.raise("ci");
  },
  async function comment({ stack, random, unique }, subject) {
    const bob = subject.pull.as(stack.bob);
    await (random.chance(0.5) ? bob.comment(unique()) : bob.thread({ path: subject.file, line: 1, body: unique() }));
    subject.raise("feedback");
  },
  async function approve({ stack }, subject) {
    subject.lift("feedback");
    await subject.pull.as(stack.bob).review("APPROVE");
  },
  async function toggleHold(_, subject) {
    if ((await subject.pull.labels()).includes("hold")) {
      subject.lift("hold");
      await subject.pull.removeLabel("hold");
    } else {
      await subject.pull.addLabel("hold");
      subject.raise("hold");
    }
  },
  async function moveBase({ repo, random, unique }) {
    await repo.push({ [random.chance(0.3) ? "docs/shared.md" : "other.txt"]: `${unique()}\n` });
  },
  async function close({ random }, subject) {
    if (random.chance(0.2)) await subject.pull.close();
  },
];

async function post(world, subject, agent, tool, inputWith) {
  const text = world.unique();
  subject.posts.set(text, false);

  const result = await persist(world, agent, tool, { ...subject.pull.ref, ...inputWith(text) });
  if (["replied", "already-replied", "completed"].includes(result?.status)) subject.posts.set(text, true);
  return result;
}

function finding(subject) {
  return {
    id: "F1",
    title: "The first line is wrong",
    severity: "high",
    confidence: "confirmed",
    scope: "introduced",
    status: "open",
    blocking: true,
    path: subject.file,
    line: 1,
    evidence: SENTENCE,
    remediation: SENTENCE,
  };
}

async function review(world, subject, reviewer) {
  const reviewedSha = await headOf(world, subject);
  if (!(await persist(world, reviewer, "review_claim", subject.pull.ref))) return;

  const verdict = subject.objected
    ? { event: "approve", findings: [{ ...finding(subject), status: "resolved", blocking: false }] }
    : world.random.pick([
        { event: "approve" },
        { event: "comment" },
        { event: "request-changes", findings: [finding(subject)] },
      ]);
  const result = await post(world, subject, reviewer, "review_complete", (summary) => ({
    ...verdict,
    summary,
    reviewedSha,
  }));

  if (result?.status === "completed") subject.objected = verdict.event === "request-changes";
  if (result?.superseded === false)
    subject.primaries.set(reviewedSha, new Set(subject.primaries.get(reviewedSha)).add(reviewer));
}

/** What agents do through the product. */
export const agentsMoves = [
  async function answer(world, subject) {
    const feedback = await persist(world, world.author, "pr_monitor", { action: "feedback", ...subject.pull.ref });

    for (const thread of new Set(feedback?.items.map((item) => item.thread))) {
      await post(world, subject, world.author, "pr_monitor", (body) => ({ action: "reply", thread, body }));
    }
  },
  async function requestReview(world, subject) {
    const texts = { whatChanged: SENTENCE, howVerified: SENTENCE, whyReady: SENTENCE };

    await persist(world, world.author, "pr_self_review", {
      ...subject.pull.ref,
      ...texts,
      reviewedSha: await headOf(world, subject),
    });
    await persist(world, world.author, "pr_request_review", subject.pull.ref);
  },
  async function reviewAtOnce(world, subject) {
    const reviewers = world.reviewers.filter(() => world.random.chance(0.6));

    await Promise.all(reviewers.map((reviewer) => review(world, subject, reviewer)));
  },
  async function followUp(world, subject) {
    await persist(world, world.author, "pr_create_followup", {
      ...subject.pull.ref,
      reviewedSha: await headOf(world, subject),
      title: `Follow up on pull request ${subject.pull.number}`,
      problem: SENTENCE,
      rationale: SENTENCE,
      acceptanceCriteria: [SENTENCE],
      findingIds: ["F1"],
    });
  },
  ...Array(2).fill(async function expedite(world, subject) {
    const attempt = { from: Date.now(), until: Infinity };
    subject.attempts.push(attempt);

    await persist(world, world.author, "pr_expedite", { ...subject.pull.ref, autonomy: "auto" });
    attempt.until = Date.now();
  }),
  async function mark(world, subject) {
    const action = world.random.pick(["mark_ready", "unmark_ready"]);

    await persist(world, world.author, "pr_monitor", { action, ...subject.pull.ref });
  },
];

/** What goes wrong. */
export const mishaps = [
  ({ stack }) => stack.faults({ dropWebhooks: 0.5, duplicateWebhooks: 0.5, reorderWebhooks: 0.5, latencyMs: 20 }),
  ({ stack }) => stack.faults({ dropWebhooks: 1 }),
  ({ stack }) => stack.faults({ failRequests: 0.25, reorderWebhooks: 0.5, latencyMs: 20 }),
  ({ stack }) => stack.faults({ loseResponses: 0.6, dropWebhooks: 0.3, latencyMs: 40 }),
  ({ stack }) => stack.faults({ loseResponses: 0.4, failRequests: 0.1, webhookDelayMs: 300 }),
  ({ stack, random }) => stack.faults({ rateLimited: random.chance(0.4), latencyMs: 60 }),
  // An object in the middle of a long call cannot be evicted. The restart below is what ends those.
  ({ stack }) => stack.evict().catch((error) => /active references/.test(error) || Promise.reject(error)),
  ({ stack }) => stack.restart(),
];
