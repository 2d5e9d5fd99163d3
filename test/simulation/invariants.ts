import { expect, vi } from "vitest";
import { GATE } from "../merge/gate-check-scene.ts";
import { gateCheckIsTrue } from "./gate-check-invariants.ts";
import {
  mergeRequestsOf,
  nothingMergedTwice,
  nothingWaitsForEver,
  onlyAgreedHeadsWereBuilt,
  queueLeftNothing,
  READ_WINDOW,
  whatLandedWasTested,
} from "./queue-invariants.ts";
import { approvalFollowedTheDiff } from "./rebases.ts";
import { noJobHadTwoHolders, noJobWasLost } from "./runners.ts";
import { nobodyElseWasRestacked, stackLandedUnaided } from "./stacks.ts";
import { allSubjects } from "./world.ts";

const READY = "ready-for-human-review";
/** How long a merge that Pullwire has sent can take to reach the sandbox. */
const MERGE_IN_FLIGHT = 100;
/** The obstacles that Pullwire is told of directly, and so needs no read to know. */
const STOPS = ["stop", "hold", "freeze", "pause", "take-out"];

/** A skipped run replaces nothing. */
function ciOf(runs) {
  const ran = runs.filter(({ conclusion }) => conclusion !== "skipped").toSorted((left, right) => left.id - right.id);
  const conclusions = [...new Map(ran.map(({ name, conclusion }) => [name, conclusion])).values()];
  if (conclusions.includes("failure")) return "failing";

  return conclusions.includes(null) ? "pending" : "passing";
}

async function truthOf({ stack }, { api, pull }) {
  const get = (path) => stack.alice.rest(`GET ${api}/${path}`, { per_page: 100 });
  const ask = () => get(`pulls/${pull.number}`);
  const found = await vi.waitUntil(async () => {
    const answer = await ask();
    return (answer.state === "closed" || answer.mergeable !== null) && answer;
  }, 15_000);

  const [{ check_runs: runs }, comments, reviews, inline] = await Promise.all([
    get(`commits/${found.head.sha}/check-runs`),
    get(`issues/${pull.number}/comments`),
    get(`pulls/${pull.number}/reviews`),
    get(`pulls/${pull.number}/comments`),
  ]);

  const bodies = [...comments, ...reviews, ...inline].map(({ body }) => body ?? "");
  const gateCheck = runs.find(({ name }) => name === GATE);
  return {
    ...found,
    gateCheck,
    ci: ciOf(runs.filter(({ name }) => name !== GATE)),
    comments,
    bodies,
    labels: found.labels.map(({ name }) => name),
  };
}

async function rowAndLabelAreTrue(world, subject, { truth, row }) {
  if (truth.state !== "open") {
    expect(row, "the row of a closed pull request").toBeUndefined();
    expect(truth.labels, "the labels of a closed pull request").not.toContain(READY);
    return;
  }

  const mergeable = truth.mergeable ? "mergeable" : "conflicting";
  expect(row, "its row").toMatchObject({ headSha: truth.head.sha, ci: truth.ci, mergeable });

  // A head that the object has not seen makes it read, so this is the rules' word on GitHub's true state.
  await world.watcher.call("pr_status", { ...subject.pull.ref, headSha: "0".repeat(40) });
  const { ready, blockers } = await world.watcher.call("pr_status", subject.pull.ref);
  expect({ ready: row.ready, blockers: row.blockers }, "its row").toEqual({ ready, blockers });
  expect(truth.labels.includes(READY), "its label").toBe(ready && subject.watched);
}

function nothingWasPostedTwice(_, subject, { truth, issues }) {
  for (const [text, acknowledged] of subject.posts) {
    const times = truth.bodies.filter((body) => body.includes(text)).length;
    expect(acknowledged ? [1] : [0, 1], `how often ${text} was posted`).toContain(times);
  }

  for (const heading of ["Self-review", "Merge proposal"]) {
    expect(truth.comments.filter(({ body }) => body.includes(heading)).length, heading).toBeLessThanOrEqual(1);
  }
  expect(
    issues.filter(({ title }) => title.endsWith(`pull request ${truth.number}`)).length,
    "follow-ups",
  ).toBeLessThanOrEqual(1);

  // Both as GitHub shows it, and as the agents were told.
  const primaries = truth.bodies.flatMap(
    (body) => /^\*\*Review by the agent (?<agent>\S+) at (?<sha>\w+)/.exec(body)?.groups ?? [],
  );
  for (const reviews of Map.groupBy(primaries, ({ sha }) => sha).values()) {
    expect(new Set(reviews.map(({ agent }) => agent)).size, "primary reviews of one head on GitHub").toBe(1);
  }
  expect(primaries.length, "primary reviews on GitHub").toBeGreaterThanOrEqual(subject.primaryUrls.size);
  for (const agents of subject.primaries.values()) expect(agents.size, "primary reviews of one head").toBe(1);
}

/** What happens on GitHub between a decision's read and its merge cannot be known to it. All else must be. */
function nothingMergedWrongly(world, subject, { truth }) {
  if (!truth.merged || subject.mergedByHand) return;

  const { mergedAt, attempts, autoMerge, trivial } = subject;
  const earlier = attempts.filter(({ from }) => trivial && from <= mergedAt);
  const calls = earlier.filter(({ until }) => mergedAt <= until).map(({ from }) => from);
  // A call that got no answer may have left it in the queue too.
  const queued = earlier.filter(({ result }) => (result?.status ?? "enqueued") === "enqueued");
  expect(autoMerge || calls.length + queued.length > 0, "someone could ask for this merge").toBe(true);

  const request = mergeRequestsOf(world, subject).findLast(({ start }) => start <= mergedAt);
  const sentAfter = request.start - MERGE_IN_FLIGHT;
  const readAfter = Math.min(...calls, autoMerge || queued.length > 0 ? request.start - READ_WINDOW : Infinity);
  const standingSince = (time) => [
    ...world.obstacles.standing(time, mergedAt),
    ...subject.obstaclesOf(truth.head.sha, time, mergedAt),
  ];

  const known = [...standingSince(readAfter), ...standingSince(sentAfter).filter(({ kind }) => STOPS.includes(kind))];
  // A stop takes back what was asked for before it, and leaves the agent free to ask again.
  const askedAgain = ({ sentAt }) => calls.length > 0 || queued.some(({ until }) => until >= sentAt);
  const binding = known.filter((obstacle) => obstacle.kind !== "stop" || !askedAgain(obstacle));
  expect([...new Set(binding.map(({ kind }) => kind))], "obstacles to its merge").toEqual([]);
}

/** Main is the only live branch here: any other base is a parent's branch, which ends with that pull request. */
async function mergedWorkIsOnMain({ stack, listeners }, subject, { truth }) {
  const reports = Object.values(listeners).flatMap((agent) => eventsAbout(subject, agent));
  const reportedMerged =
    reports.some(({ text }) => text.includes("It is merged")) ||
    subject.attempts.some(({ result }) => result?.status === "merged");
  if (!reportedMerged) return;

  expect(truth.merged, "GitHub shows the merge that was reported").toBe(true);
  const { status } = await stack.alice.rest(`GET ${subject.api}/compare/${truth.merge_commit_sha}...main`);
  expect(["identical", "ahead"], `main, against the merge into ${truth.base.ref}`).toContain(status);
}

function eventsAbout(subject, agent) {
  return agent.seen.filter(({ pr }) => pr === subject.name);
}

async function noMonitorEndedInSilence({ listeners }, subject, { truth }) {
  for (const [name, agent] of Object.entries(listeners)) {
    const start = subject.startBy(agent);
    if (!start) continue;

    const { status } = await agent.call("pr_monitor", { action: "status", ...subject.pull.ref });
    if (status === "monitoring" && truth.state === "open") continue;

    const toldOfEnd = agent.seen.some(({ id, ref, last }) => id > start.cursor && ref === start.monitorId && last);
    expect(toldOfEnd, `the ${name} was told that its monitor ended`).toBe(true);
  }
}

function watcherKnowsTheEnd({ watcher }, subject, { truth, row }) {
  if (!subject.watched) return;

  // The notice of a stall follows a report, and says only that people are being called.
  const reports = eventsAbout(subject, watcher).flatMap(({ kind, text }) =>
    kind === "report" && !text.includes("has stalled") ? text : [],
  );
  const last = reports.at(-1);

  if (truth.state !== "open")
    return expect(last, "the last report").toContain(`It is ${truth.merged ? "merged" : "closed"}`);

  // While a reviewer has the turn, a push comes with the next report.
  if (row.turn.who !== "reviewer") expect(last, "the last report").toContain(truth.head.sha.slice(0, 7));
  expect(last.includes("Ready for human review."), `the last report: ${last}`).toBe(row.ready);
  if (truth.ci === "failing")
    expect(reports.findLast((text) => text.includes("CI failed")) ?? "", "the last failure").toContain(
      truth.head.sha.slice(0, 7),
    );
}

function nothingCrashed({ crashes }) {
  expect(crashes, "failures of the product's own").toEqual([]);
}

function noStopWasRefused({ refusedStops }) {
  expect(refusedStops, "refused stops, holds and freezes").toEqual([]);
}

function noMonitorWentBlindInSilence({ silences }) {
  expect(silences, "failed checks of which an agent heard nothing, and not why").toEqual([]);
}

/** Read piece by piece through every fault, the inbox must equal the inbox read whole. */
async function inboxHasNoGap({ watcher }) {
  const followed = watcher.seen.splice(0);
  watcher.cursor = 0;

  // A report loses its next step once a newer one waits behind it.
  const withoutNext = (event) => ({ ...event, text: event.text.replace(/\nNext: .*$/, "") });
  expect(followed.map(withoutNext), "the inbox").toEqual((await watcher.drain()).map(withoutNext));
}

async function objectsAreAtRest({ stack }) {
  await stack.advance(25 * 3_600_000);
  await stack.advance(61_000);
  await stack.advance(61_000);

  const soon = (await stack.alarms()).filter(({ className, inMs }) => className === "PullRequest" && inMs < 3_600_000);
  expect(soon, "alarms with nothing to do").toEqual([]);
}

/** They run in this order, since the last ones make Pullwire read again and move its clock. */
const ofTheWorld = [
  nothingCrashed,
  noStopWasRefused,
  noMonitorWentBlindInSilence,
  inboxHasNoGap,
  queueLeftNothing,
  onlyAgreedHeadsWereBuilt,
  stackLandedUnaided,
  nobodyElseWasRestacked,
];
const ofEachPull = [
  nothingWasPostedTwice,
  nothingMergedWrongly,
  approvalFollowedTheDiff,
  nothingMergedTwice,
  whatLandedWasTested,
  mergedWorkIsOnMain,
  watcherKnowsTheEnd,
  noMonitorEndedInSilence,
  rowAndLabelAreTrue,
  gateCheckIsTrue,
  nothingWaitsForEver,
  noJobHadTwoHolders,
  noJobWasLost,
];
const atTheEnd = [objectsAreAtRest];

/** Checks every invariant, and throws one error that names all that are broken. */
export async function checkInvariants(world) {
  const { stack, watcher, repo } = world;
  const board = await fetch(`${stack.url}/api/dashboard`, { headers: { authorization: `Bearer ${watcher.token}` } });
  const { pulls } = await board.json();
  const issues = await stack.alice.rest(`GET /repos/${repo.name}/issues`, { state: "all", per_page: 100 });
  await Promise.all(Object.values(world.listeners).map((agent) => agent.drain()));

  const broken = await failuresOf(ofTheWorld, world);
  for (const subject of allSubjects(world)) {
    const truth = await truthOf(world, subject);
    const row = pulls.find(({ number }) => number === truth.number);
    const failures = await failuresOf(ofEachPull, world, subject, { truth, row, issues });

    const story = stack.logs.filter(({ pr }) => pr === truth.number).map((line) => JSON.stringify(line));
    if (failures.length > 0) broken.push(`#${truth.number}:`, ...failures, ...story.slice(-30));
  }
  broken.push(...(await failuresOf(atTheEnd, world)));

  if (broken.length > 0) throw new Error(broken.join("\n"));
}

async function failuresOf(invariants, ...given) {
  const failures = [];

  for (const invariant of invariants) {
    try {
      await invariant(...given);
    } catch (error) {
      failures.push(
        `${invariant.name}: ${error.message}\n  found: ${JSON.stringify(error.actual)}, wanted: ${JSON.stringify(error.expected)}`,
      );
    }
  }
  return failures;
}
