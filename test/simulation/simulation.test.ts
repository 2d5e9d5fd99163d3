import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { startStack } from "../support/stack.ts";
import { checkInvariants } from "./invariants.ts";
import { agentsMoves, mishaps, peoplesMoves } from "./moves.ts";
import { createWorld } from "./world.ts";

const ROUNDS = 8;

/** `SEEDS=1-200` runs more. A seed fixes the cast and the odds; how the moves interleave is up to the machine. */
const [first, last = first] = (process.env.SEEDS ?? "1-3").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function play(world) {
  const { random, subjects, watcher } = world;
  const agentsAtWork = [];

  for (let round = 0; round < ROUNDS; round++) {
    // Agents are left to carry on across rounds, so that a mishap strikes in the middle of their calls.
    for (const subject of subjects) if (random.chance(0.6)) agentsAtWork.push(random.pick(agentsMoves)(world, subject));

    await Promise.all([
      sleep(random.below(100)).then(() => random.pick(mishaps)(world)),
      ...subjects.map((subject) => random.pick(peoplesMoves)(world, subject).catch(unlessRefused)),
    ]);
    await Promise.all([watcher.drain().catch(() => {}), sleep(random.below(400))]);
  }

  await world.stack.faults();
  await Promise.all(agentsAtWork);
  await world.stack.advance(61_000);

  // The last changes come with no webhook and no call after them, so only the sweep can find them.
  await world.stack.faults({ dropWebhooks: 1 });
  for (const subject of subjects) await random.pick(peoplesMoves)(world, subject).catch(unlessRefused);
  await world.stack.faults();
}

function unlessRefused(error) {
  if (error.status !== 422 && error.status !== 404) throw error;
}

test.concurrent.for(seeds)(
  "nothing is lost, doubled or wrongly merged (seed %i)",
  { timeout: 180_000 },
  async (seed) => {
    const stack = await startStack({ realTimers: true });

    try {
      const world = await createWorld(stack, seed);
      await play(world);

      // Long enough for back-offs, sweeps, and the longest wait for CI.
      for (const minutes of [1, 1, 1, 31, 1, 1]) await stack.advance(minutes * 61_000);
      await checkInvariants(world);
    } finally {
      await stack.close();
    }
  },
);
