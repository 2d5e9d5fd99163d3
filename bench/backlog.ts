import { createHash } from "node:crypto";
import type { Pull } from "../sandbox/demo/pull.ts";
import { Actions, failing } from "../test/ci/ci-scene.ts";
import { ownFiles, StackScene } from "../test/merge/stack-scene.ts";
import type { Random } from "../test/support/random.ts";
import type { Stack } from "../test/support/stack.ts";
import { manifestWith } from "../test/support/upgrade.ts";
import { MINUTE } from "../worker/core/time.ts";
import { repeat } from "./measure.ts";
import { prose } from "./scene.ts";

export interface BacklogSize {
  /** How many there are of each: members of the queue, jobs, reviews asked of alice, upgrades and flakes. */
  each: number;
  layers: number;
  packages: number;
}

/** Work of every kind that waits, and goes on waiting. */
export interface Backlog {
  /** The last in the queue. */
  queued: Pull;
  /** The top of the stack. */
  stacked: Pull;
  /** Opens a green upgrade of one package in the lockfile. Pullwire hears nothing of it, and so has not judged it. */
  openUpgrade(): Promise<Pull>;
}

const FLAKES_IN_A_RUN = 25;

/** Moves the clock on now and then, since writes to GitHub are paced by the minute. */
async function paced<T>(stack: Stack, items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (const [index, item] of items.entries()) {
    if (index % 25 === 0) await stack.advance(MINUTE);
    await work(item);
  }
}

/** Gives the package-lock.json for a version of lodash. Each other package needs three more. */
function lockfiles(random: Random, count: number): (lodash: string) => string {
  const entry = (name: string, version: string, needs: string[] = []): [string, object] => [
    `node_modules/${name}`,
    {
      version,
      resolved: `https://registry.npmjs.org/${name}/-/${name}-${version}.tgz`,
      integrity: `sha512-${createHash("sha512").update(`${name}@${version}`).digest("base64")}`,
      dependencies: Object.fromEntries(needs.map((need) => [need, "^1.0.0"])),
    },
  ];
  const names = Array.from({ length: count }, (_, index) => `${prose(random, 1)}-${index}`);
  const others = names.map((name) =>
    entry(
      name,
      `1.${random.below(20)}.0`,
      [1, 2, 3].map(() => random.pick(names)),
    ),
  );

  return (lodash) => {
    const packages = Object.fromEntries([["", { dependencies: { lodash } }], entry("lodash", lodash), ...others]);
    return JSON.stringify({ lockfileVersion: 3, packages }, null, 2);
  };
}

async function lockedRepository(stack: Stack, random: Random, packages: number): Promise<Backlog["openUpgrade"]> {
  const lockfileWith = lockfiles(random, packages);
  const filesAt = (patch: number): Record<string, string> => ({
    "package.json": manifestWith(`4.17.${patch}`),
    "package-lock.json": lockfileWith(`4.17.${patch}`),
  });
  let patch = 0;
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0 }, files: filesAt(patch) });

  return async () => {
    await stack.faults({ dropWebhooks: 1 });
    const pull = await repo.openPull({ by: stack.actor("dependabot[bot]"), files: filesAt(++patch) });
    await pull.check("test", "success");
    await stack.sandbox.idle();
    await stack.faults();

    return pull;
  };
}

export async function createBacklog(stack: Stack, random: Random, size: BacklogSize): Promise<Backlog> {
  const { each, layers, packages } = size;
  const scene = await StackScene.create(stack, ownFiles(layers), { files: { "package.json": manifestWith("1.0.0") } });
  const { repo, agent } = scene.queue;
  await scene.monitor(scene.layers, false);

  const flaky = await repo.openPull();
  for (let first = 0; first < each; first += FLAKES_IN_A_RUN) {
    const names = Array.from({ length: Math.min(FLAKES_IN_A_RUN, each - first) }, (_, at) => `flaky${first + at}x`);
    const jobs = names.map((name) => [name, failing(` FAIL  ${name}.test.js > loads`, `Error: ${name} timed out`)]);
    await flaky.push({ "more.txt": `${first}\n` });
    await new Actions(stack).flake(flaky, Object.fromEntries(jobs));
  }

  // No agent of bob's listens, so each request becomes a job.
  const toReview = await repeat(each, () => repo.openPull({ by: stack.carol, title: prose(random, 6) }));
  await paced(stack, toReview, ({ ref }) =>
    agent.call("review_create", { ...ref, reviewers: ["bob"], people: ["alice"] }),
  );

  await (await stack.agent("bob", { toolsets: "all" })).call("upgrade_order", { action: "start", repo: repo.name });
  await repeat(each, async (index) => {
    const files = { "package.json": manifestWith(`1.0.${index + 1}`) };
    await (await repo.openPull({ by: stack.actor("dependabot[bot]"), files })).check("test", "in_progress");
  });

  const members = await scene.queue.green(each);
  await paced(stack, members, ({ ref }) => agent.call("pr_monitor", { action: "start", ...ref, autoMerge: true }));

  const openUpgrade = await lockedRepository(stack, random, packages);
  await repeat(2, () => stack.advance(MINUTE));
  await stack.quiet();

  const [queued, stacked] = [members.at(-1), scene.layers.at(-1)];
  if (!queued || !stacked) throw new Error("A backlog needs a member of the queue, and a layer.");
  return { queued, stacked, openUpgrade };
}
