import { randomInt } from "node:crypto";
import { availableParallelism, cpus, totalmem } from "node:os";
import { Argument, Command } from "commander";
import { seeded } from "../test/support/random.ts";
import type { Suite } from "./report.ts";
import { clients } from "./suites/clients.ts";
import { features } from "./suites/features.ts";
import { gateCheck } from "./suites/gate-check.ts";
import { intake } from "./suites/intake.ts";
import { life } from "./suites/life.ts";
import { largeQueue, queue } from "./suites/queue.ts";
import { quota } from "./suites/quota.ts";
import { routes } from "./suites/routes.ts";
import { runner } from "./suites/runner.ts";
import { screens } from "./suites/screens.ts";
import { stacks } from "./suites/stacks.ts";
import { team } from "./suites/team.ts";
import { tools } from "./suites/tools.ts";
import { trips } from "./suites/trips.ts";
import { wake } from "./suites/wake.ts";

const usual: Record<string, Suite> = {
  wake,
  life,
  trips,
  quota,
  queue,
  stacks,
  runner,
  gate: gateCheck,
  intake,
  tools,
  features,
  routes,
  clients,
  screens,
  team,
};
const suites: Record<string, Suite> = { ...usual, "queue-2000": largeQueue };

const program = new Command("npm run bench --")
  .description("Measures Pullwire in workerd against the sandbox, on loopback, and prints Markdown.")
  .addArgument(new Argument("[suite...]", "by default, all but queue-2000").choices(Object.keys(suites)))
  .option("--seed <number>", "what the inputs are generated from; by default a new one", Number)
  .parse();

const seed: number = program.opts().seed ?? randomInt(1_000_000);
await import("../scripts/build.ts");
const memory = Math.round(totalmem() / 2 ** 30);
console.log(
  `Seed ${seed}; ${availableParallelism()} cores of ${cpus()[0]?.model}; ${memory} GiB; Node ${process.version}.`,
);

for (const name of program.args.length > 0 ? program.args : Object.keys(usual)) await suites[name]?.(seeded(seed));
