import { setTimeout as sleep } from "node:timers/promises";
import { insist, persist, startMonitor } from "./world.ts";

const SENTENCE = "This sentence is long enough to pass for an explanation.";

async function headOf({ stack }, { api, pull }) {
  return (await stack.alice.rest(`GET ${api}/pulls/${pull.number}`)).head.sha;
}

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

export async function review(world, subject, reviewer) {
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
  if (result?.superseded !== false) return;

  subject.primaries.set(reviewedSha, new Set(subject.primaries.get(reviewedSha)).add(reviewer));
  subject.primaryUrls.add(result.url);
}

export async function answer(world, subject, agent = world.author) {
  const feedback = await persist(world, agent, "pr_monitor", { action: "feedback", ...subject.pull.ref });

  for (const thread of new Set(feedback?.items.map((item) => item.thread))) {
    await post(world, subject, agent, "pr_monitor", (body) => ({ action: "reply", thread, body }));
  }
}

export async function requestReview(world, subject) {
  const texts = { whatChanged: SENTENCE, howVerified: SENTENCE, whyReady: SENTENCE };

  await persist(world, world.author, "pr_self_review", {
    ...subject.pull.ref,
    ...texts,
    reviewedSha: await headOf(world, subject),
  });
  await persist(world, world.author, "pr_request_review", subject.pull.ref);
}

async function reviewAtOnce(world, subject) {
  const reviewers = world.reviewers.filter(() => world.random.chance(0.6));

  await Promise.all(reviewers.map((reviewer) => review(world, subject, reviewer)));
}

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
}

async function expedite(world, subject) {
  const attempt = { from: Date.now(), until: Infinity };
  subject.attempts.push(attempt);

  attempt.result = await persist(world, world.author, "pr_expedite", { ...subject.pull.ref, autonomy: "auto" });
  attempt.until = Date.now();
}

function markReady(world, { pull, obstacles }) {
  return obstacles.end(["hold"], () =>
    persist(world, world.author, "pr_monitor", { action: "mark_ready", ...pull.ref }),
  );
}

async function monitorAgain(world, subject) {
  if (!subject.watched) return;

  await Promise.all([
    subject.obstacles.end(["stop"], () => startMonitor(world, subject, world.author)),
    startMonitor(world, subject, world.guest),
  ]);
}

function stop(world, { pull, obstacles, monitors }) {
  const call = () => world.author.call("pr_monitor", { action: "stop", ...pull.ref });
  const stopped = () => insist(world, "stop", call).then((result) => result && result.status !== "too-late");

  return monitors.end([world.author], () => obstacles.begin("stop", stopped));
}

function hold(world, { pull, obstacles }) {
  const call = () => world.author.call("pr_monitor", { action: "unmark_ready", ...pull.ref });

  return obstacles.begin("hold", () => insist(world, "hold", call));
}

export async function postToApi({ stack }, path, authorization, body) {
  const headers = { authorization, "content-type": "application/json" };
  const response = await fetch(`${stack.url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });

  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export function freeze(world) {
  const request = { target: world.repo.name, reason: "A release" };
  const call = () => postToApi(world, "freeze", `Bearer ${world.author.token}`, request);

  return world.obstacles.begin("freeze", () => insist(world, "freeze", call));
}

/** Lifting a freeze needs GitHub, so it may be refused. */
export async function unfreeze(world) {
  const call = () => postToApi(world, "unfreeze", `GitHub ${world.stack.alice.token}`, { target: world.repo.name });

  await world.obstacles.end(["freeze"], call).catch(() => {});
}

/** The calls that only take something away. */
export const stops = [stop, stop, hold, hold, freeze];

/** It comes a moment into the round, when a merge may be under way. */
async function stopSoon(world, subject) {
  await sleep(world.random.below(600));
  await world.random.pick(stops)(world, subject);
}

/** The author does most of its part towards a merge. */
export async function attend(world, subject) {
  for (const step of [answer, monitorAgain]) if (world.random.chance(0.85)) await step(world, subject);
}

/** Waits for auto-merge or asks for the merge, and sometimes takes that back at the last moment. */
export async function seekMerge(world, subject) {
  await Promise.all([
    !subject.autoMerge && expedite(world, subject),
    world.random.chance(0.4) && stopSoon(world, subject),
  ]);
}

/** What agents do through the product. */
export const agentsMoves = [
  answer,
  requestReview,
  reviewAtOnce,
  followUp,
  expedite,
  markReady,
  monitorAgain,
  stopSoon,
  unfreeze,
];
