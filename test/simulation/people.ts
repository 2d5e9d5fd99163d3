import { setTimeout as sleep } from "node:timers/promises";
import { rebase } from "./rebases.ts";

const HOLD_LABELS = ["hold", "do-not-merge/hold", "do not merge"];

/** Like a check run, its answer names its commit. */
async function runWorkflow({ stack }, { pull: { repo, headSha: sha, branch } }, jobs) {
  await stack.sandbox.playRun({ repo, sha, branch, workflow: "Build" }, jobs);

  return { head_sha: sha };
}

/** It is tried once more, since the queue's update of the branch can get there first. */
export async function push(world, { pull, file, obstacles }) {
  const commit = () => pull.push({ [file]: `${world.unique()}\n` });

  await obstacles.end(["workflow", "hold"], () => commit().catch(commit));
  await obstacles.begin("ci", () => pull.check("test", "in_progress"));
}

export function pass(_, { pull, obstacles }) {
  return obstacles.end(["ci"], () => pull.check("test", "success"));
}

export async function fail(_, { pull, obstacles }) {
  await pull.check("test", "in_progress");
  await obstacles.begin("ci", () => pull.check("test", "failure"));
}

/** A label or an edit can start a second run, whose skipped matrix has one check under the job's bare name. */
async function failThenSkip(world, subject) {
  await subject.obstacles.begin("workflow", () => runWorkflow(world, subject, { "build (ubuntu)": "failure" }));
  await pass(world, subject);
  await sleep(world.random.below(100));
  await runWorkflow(world, subject, { build: "skipped" });
}

function passWorkflow(world, subject) {
  return subject.obstacles.end(["workflow"], () => runWorkflow(world, subject, { "build (ubuntu)": "success" }));
}

function comment({ stack, random, unique }, { pull, file, obstacles }) {
  const bob = pull.as(stack.bob);

  return obstacles.begin("feedback", () =>
    random.chance(0.5) ? bob.comment(unique()) : bob.thread({ path: file, line: 1, body: unique() }),
  );
}

function approve({ stack }, { pull, obstacles }) {
  return obstacles.end(["feedback"], () => pull.as(stack.bob).review("APPROVE"));
}

export function addHoldLabel({ random }, { pull, obstacles }) {
  return obstacles.begin("hold-label", () => pull.addLabel(random.pick(HOLD_LABELS)).then(() => true));
}

async function removeHoldLabels(_, { pull, obstacles }) {
  await obstacles.end(["hold-label"], async () => {
    for (const label of await pull.labels()) if (HOLD_LABELS.includes(label)) await pull.removeLabel(label);
  });
}

/** A merge can get there first. */
export async function moveBase({ repo, random, unique }) {
  await repo.push({ [random.chance(0.3) ? "docs/shared.md" : "other.txt"]: `${unique()}\n` }).catch(unlessRefused);
}

async function close({ random }, { pull }) {
  if (random.chance(0.2)) await pull.close();
}

/** The parent's branch is kept, so GitHub leaves the child based on it. */
async function endParent({ random }, { parent }) {
  if (random.chance(0.3)) return parent.pull.close();

  await parent.pull.merge(random.pick(["merge", "squash"]));
  parent.mergedByHand = true;
}

async function retarget({ random }, { pull }) {
  if (random.chance(0.3)) await pull.update({ base: "main" });
}

const onAnyPull = [
  ...[push, fail, failThenSkip, passWorkflow, comment, approve, addHoldLabel, removeHoldLabels, moveBase, close],
  rebase,
  ...Array(3).fill(pass),
];
const onStackedPull = [...onAnyPull, endParent, retarget];

/** Makes one of the moves of people and CI on GitHub. They never meet a fault, though GitHub may refuse them. */
export function personMoves(world, subject) {
  return world.random
    .pick(subject.parent ? onStackedPull : onAnyPull)(world, subject)
    .catch(unlessRefused);
}

/** Pushes a new head and clears most of what is in its way, so that a single obstacle often decides its merge. */
export async function prepareMerge(world, subject) {
  const steps = [removeHoldLabels, approve, subject.parent ? endParent : rebase];

  await push(world, subject);
  for (const step of steps) if (world.random.chance(0.85)) await step(world, subject).catch(unlessRefused);
}

export function finishCi(world, subject) {
  return world.random.pick([pass, pass, pass, failThenSkip])(world, subject);
}

export function unlessRefused(error) {
  if (![404, 405, 409, 422].includes(error.status)) throw error;
}
