import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { stringify } from "yaml";
import { mishaps } from "./mishaps.ts";
import { pass } from "./people.ts";
import { openSubject, startMonitor } from "./world.ts";

const METHODS = ["rebase", "squash", "merge"];
const LAYERS = 3;
const ROUNDS = 8;
/** Longer than a batch waits for more members. */
const ROUND_TIME = 4000;

function setPolicy({ repo, policy }, changes) {
  return repo.push({ ".github/pullwire.yml": stringify({ ...policy, ...changes }) });
}

/** Its layers rewrite one file or each add their own, and every fifth seed makes it one of GitHub's own stacks. */
async function openStack(world) {
  const { stack, repo, random, seed, layers } = world;
  const sharesFile = random.chance(0.6);

  for (let at = 0; at < LAYERS; at++) {
    const file = sharesFile ? "src/stack.ts" : `src/stack-${at}.ts`;
    const traits = { file, text: `Layer ${at}\n`, parent: layers.at(-1), autoMerge: true };
    await pass(world, await openSubject(world, layers, traits));
  }

  const numbers = layers.map(({ pull }) => pull.number);
  if (seed % 5 === 4) await stack.alice.rest(`POST /repos/${repo.name}/stacks`, { pull_requests: numbers });
}

/** A green stack that nobody touches lands while one mishap follows another. `drain` lets the queue come to rest. */
export async function playStack(world, drain) {
  const { stack, random, seed, layers, ci } = world;
  ci.isFlaky = false;

  await openStack(world);
  await setPolicy(world, { mergeMethod: METHODS[seed % METHODS.length] });
  for (const layer of layers.toReversed())
    for (const agent of [world.watcher, world.author]) await startMonitor(world, layer, agent);

  for (let round = 0; round < ROUNDS && !layers.at(-1).mergedAt; round++) {
    await random.pick(mishaps)(world);
    await stack.moveClocks(ROUND_TIME);
    await Promise.all([ci.catchUp(), sleep(random.below(900))]);
  }

  await stack.faults();
  await drain();
  world.landedLayers = layers.filter(({ mergedAt }) => mergedAt);

  await setPolicy(world, {});
  ci.isFlaky = true;
}

export async function stackLandedUnaided({ stack, repo, layers, landedLayers, author }) {
  const numbers = (subjects) => subjects.map(({ pull }) => pull.number);
  const inOrder = landedLayers.toSorted((left, right) => left.mergedAt - right.mergedAt);
  expect(numbers(inOrder), "the layers that landed, in order").toEqual(numbers(layers));

  for (const [file, text] of new Map(layers.map(({ file, text }) => [file, text]))) {
    const { content } = await stack.alice.rest(`GET /repos/${repo.name}/contents/${file}`);
    expect(atob(content), `${file} on main`).toBe(text);
  }

  const told = author.seen.filter(({ pr }) => layers.some(({ name }) => name === pr)).map(({ text }) => text);
  const needless = told.filter((text) => !/monitor started|It is merged/.test(text));
  expect(needless, "what woke the stack's agent").toEqual([]);
}

export function nobodyElseWasRestacked({ subjects, restacks }) {
  const branches = subjects.filter(({ autoMerge }) => !autoMerge).map(({ pull }) => `refs/heads/${pull.branch}`);

  expect(
    restacks.filter((ref) => branches.includes(ref)),
    "restacks of branches without auto-merge",
  ).toEqual([]);
}
