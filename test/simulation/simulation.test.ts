import { test } from "vitest";
import { startStack } from "../support/stack.ts";
import { checkInvariants } from "./invariants.ts";
import { play } from "./play.ts";
import { createWorld } from "./world.ts";

/** `SEEDS=1-200` runs more. A seed fixes the cast and the odds; how the moves interleave is up to the machine. */
const [first, last = first] = (process.env.SEEDS ?? "1-3").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

// Each seed has a stack of its own, since outages, budgets, restarts and the clock affect all that is on one.
test.concurrent.for(seeds)(
  "nothing is lost, doubled, wrongly merged or left unsaid (seed %i)",
  { timeout: 180_000 },
  async (seed) => {
    const stack = await startStack({ realTimers: true });

    try {
      const world = await createWorld(stack, seed);
      await play(world);
      await checkInvariants(world);
    } finally {
      await stack.close();
    }
  },
);
