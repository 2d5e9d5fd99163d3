import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { checkInvariants } from "./invariants.ts";
import { play } from "./play.ts";
import { addRunners } from "./runners.ts";
import { allSubjects, createWorld, mustBeUpToDate } from "./world.ts";

/** `SEEDS=1-200` runs more. A seed fixes the cast and the odds; how the moves interleave is up to the machine. */
const [first, last = first] = (process.env.SEEDS ?? "1-2").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** What the merge queue did, in all seeds together. */
const seen = { batches: 0, searches: 0, ejections: 0, updates: 0 };

const jobsTaken = [];

function countQueueWork({ stack, ci, author }) {
  seen.batches += ci.batches.length;
  seen.searches += stack.logs.filter(({ event, purpose }) => event === "batch-opened" && purpose === "search").length;
  seen.ejections += author.seen.filter(({ text }) => text.includes("failed when it was tested with")).length;
  seen.updates += stack.sandbox.traffic().filter(({ path }) => path.endsWith("/update-branch")).length;
}

/** A seed seldom fails the same way twice, so all that happened is kept. */
function saveTrace(world) {
  const { stack, seed, ci, pushes, rests, listeners } = world;
  const file = join(tmpdir(), `pullwire-seed-${seed}.json`);
  const pulls = allSubjects(world).map(({ pull, parent: _, ...subject }) => ({ number: pull.number, ...subject }));
  const events = Object.entries(listeners).map(([name, agent]) => [name, agent.seen]);
  const trace = {
    pulls,
    batches: ci.batches,
    pushes,
    rests,
    events,
    logs: stack.logs,
    traffic: stack.sandbox.traffic(),
  };

  writeFileSync(
    file,
    JSON.stringify(trace, (_, value) => (value instanceof Map ? Object.fromEntries(value) : value)),
  );
  console.error(`Seed ${seed} failed. What happened is in ${file}.`);
}

// Each seed has a stack of its own, since outages, budgets, restarts and the clock affect all that is on one.
test.concurrent.for(seeds)(
  "nothing is lost, doubled, wrongly merged or left unsaid (seed %i)",
  { timeout: 400_000 },
  async (seed, { onTestFailed }) => {
    const stack = await startStack({ realTimers: true });
    // The seeds share the machine, and each takes that much longer.
    stack.settleTimeoutMs = 90_000;

    try {
      const world = await createWorld(stack, seed);
      onTestFailed(() => saveTrace(world));
      await addRunners(world);
      await play(world);
      await checkInvariants(world);
      countQueueWork(world);
      jobsTaken.push(...world.assignments.map(({ job }) => job));
    } finally {
      await stack.close();
    }
  },
);

test.runIf(seeds.filter((seed) => !mustBeUpToDate(seed)).length >= 2)(
  "the seeds gave the merge queue every kind of work",
  () => {
    if (process.env.SEEDS) console.info(seen);

    const { updates, ...inBatches } = seen;
    for (const [work, count] of Object.entries(inBatches)) expect(count, work).toBeGreaterThan(0);
    expect(updates > 0, "updates of a branch").toBe(seeds.some(mustBeUpToDate));
  },
);

test.runIf(seeds.length >= 2)("the seeds had runners take both kinds of job", () => {
  const taken = Object.groupBy(jobsTaken, ({ kind, tries }) => (tries.length > 1 ? `${kind}, again` : kind));
  if (process.env.SEEDS) console.info(Object.entries(taken).map(([what, jobs]) => `${what}: ${jobs.length}`));

  expect(new Set(jobsTaken.map(({ kind }) => kind))).toEqual(new Set(["review", "fix"]));
});
