import { expect, vi } from "vitest";

const READY = "ready-for-human-review";
/** How long before its merge a monitor's read can have begun. */
const AUTO_MERGE_WINDOW = 3000;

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

  const last = runs.toSorted((left, right) => left.id - right.id).at(-1);
  const ci = { success: "passing", failure: "failing" }[last?.conclusion] ?? "pending";
  const bodies = [...comments, ...reviews, ...inline].map(({ body }) => body ?? "");
  return { ...found, ci, comments, bodies, labels: found.labels.map(({ name }) => name) };
}

async function rowAndLabelAreTrue(world, subject, truth, row) {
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
  expect(truth.labels.includes(READY), "its label").toBe(ready && subject.watched === true);
}

function nothingWasPostedTwice(subject, truth, issues) {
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
  expect(primaries.length, "primary reviews on GitHub").toBeGreaterThanOrEqual(subject.primaries.size);
  for (const agents of subject.primaries.values()) expect(agents.size, "primary reviews of one head").toBe(1);
}

/** What happens between a decision's read and its merge cannot be known to it. What stood before the read must be. */
function nothingMergedWrongly(subject, truth) {
  if (!truth.merged) return;

  const { mergedAt, attempts, autoMerge, trivial, obstacles } = subject;
  const calls = attempts.filter(({ from, until }) => from <= mergedAt && mergedAt <= until).map(({ from }) => from);
  const decidedAfter = Math.min(...calls, autoMerge ? mergedAt - AUTO_MERGE_WINDOW : Infinity);

  expect(autoMerge || (trivial && calls.length > 0), "someone could ask for this merge").toBe(true);
  expect(
    obstacles.filter(({ from, until }) => from < decidedAfter && mergedAt < until),
    "obstacles to its merge",
  ).toEqual([]);
}

function monitorKnowsTheEnd(subject, truth, row, events) {
  const reports = events.filter(({ pr }) => pr === `${subject.pull.repo}#${truth.number}`).map(({ text }) => text);
  const last = reports.at(-1);

  if (truth.state !== "open")
    return expect(last, "the last report").toContain(`It is ${truth.merged ? "merged" : "closed"}`);

  expect(last, "the last report").toContain(truth.head.sha.slice(0, 7));
  expect(last.includes("Ready for human review."), `the last report: ${last}`).toBe(row.ready);
  if (truth.ci === "failing")
    expect(reports.findLast((text) => text.includes("CI failed"))).toContain(truth.head.sha.slice(0, 7));
}

async function objectsAreAtRest({ stack }) {
  await stack.advance(25 * 3_600_000);
  await stack.advance(61_000);
  await stack.advance(61_000);

  const soon = (await stack.alarms()).filter(({ className, inMs }) => className === "PullRequest" && inMs < 3_600_000);
  expect(soon, "alarms with nothing to do").toEqual([]);
}

export async function checkInvariants(world) {
  const { stack, watcher, repo } = world;
  const board = await fetch(`${stack.url}/api/dashboard`, { headers: { authorization: `Bearer ${watcher.token}` } });
  const { pulls } = await board.json();
  const issues = await stack.alice.rest(`GET /repos/${repo.name}/issues`, { state: "all", per_page: 100 });

  // Read piece by piece through every fault, the inbox must equal the inbox read whole.
  await watcher.drain();
  const followed = watcher.seen.splice(0);
  watcher.cursor = 0;
  expect(followed, "the inbox").toEqual(await watcher.drain());
  expect(world.faults, "failures of the product's own").toEqual([]);

  for (const subject of world.subjects) {
    const truth = await truthOf(world, subject);
    const row = pulls.find(({ number }) => number === truth.number);

    try {
      nothingWasPostedTwice(subject, truth, issues);
      nothingMergedWrongly(subject, truth);
      if (subject.watched) monitorKnowsTheEnd(subject, truth, row, followed);
      await rowAndLabelAreTrue(world, subject, truth, row);
    } catch (error) {
      const story = stack.logs.filter(({ pr }) => pr === truth.number).map((line) => JSON.stringify(line));
      error.message = `#${truth.number}: ${error.message}\n${story.slice(-30).join("\n")}`;
      throw error;
    }
  }

  await objectsAreAtRest(world);
}
