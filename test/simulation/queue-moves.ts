import { freeze, postToApi, stops, unfreeze } from "./agents.ts";
import { BROKEN, CLASHING, readCommit } from "./ci.ts";
import { addHoldLabel, moveBase, pass, push, unlessRefused } from "./people.ts";
import { openSubject, startMonitor } from "./world.ts";

/** Longer than a batch waits for more members. */
const GATHERING = 9000;

/** Opens pull requests with auto-merge, two of which fail only together, and has them pass on an old base. */
export async function fillQueue(world) {
  const { stack, queued, watcher, author } = world;
  const files = [CLASHING[0], "src/between.ts", CLASHING[1], "src/last.ts"];

  await Promise.all([unfreeze(world), ...files.map((file) => openSubject(world, queued, { file, autoMerge: true }))]);
  await moveBase(world);

  await Promise.all(
    queued.map(async (subject) => {
      await pass(world, subject);
      for (const agent of [watcher, author]) await startMonitor(world, subject, agent);
    }),
  );
  await stack.advance(GATHERING);
}

async function pushAgain(world, subject) {
  await push(world, subject);
  await pass(world, subject);
}

async function mergeByHand(_, subject) {
  await subject.pull.merge();
  subject.mergedByHand = true;
}

function close(_, { pull }) {
  return pull.close();
}

async function breakBase(world) {
  await world.repo.push({ [BROKEN]: `${world.unique()}\n` });
}

/** Undoes what people broke: a push of theirs, or their merge of a batch that held both of the two that clash. */
export async function mendBase(world) {
  const { commit } = await world.stack.alice.rest(`GET /repos/${world.repo.name}/branches/main`);
  const { files } = await readCommit(world, commit.sha);
  const clashes = world.batchWasMerged && CLASHING.every((path) => files.has(path));

  const removals = { ...(files.has(BROKEN) && { [BROKEN]: null }), ...(clashes && { [CLASHING[1]]: null }) };
  if (Object.keys(removals).length > 0) await world.repo.push(removals).catch(() => mendBase(world));
}

/** Only once, since a queue rightly stops where its batches keep being changed. */
async function changeBatch(world) {
  const { stack, repo, random, ci } = world;
  if (world.batchWasChanged || ci.batches.length === 0) return;

  world.batchWasChanged = true;
  const batch = await stack.alice.pull(ci.batches.at(-1).number, repo.name);
  const merge = async () => {
    await batch.merge();
    world.batchWasMerged = true;
  };
  await random.pick([() => batch.close(), merge, () => batch.push({ "format.txt": "Formatted\n" })])();
}

/** It may be refused, as where the pull request is not in the queue just now. */
function steer(world, action, request) {
  return postToApi(world, `queues/${action}`, `Bearer ${world.author.token}`, request).catch(() => undefined);
}

function takeOut(world, { pull, obstacles }) {
  return obstacles.begin("take-out", () => steer(world, "remove", pull.ref));
}

function putFirst(world, { pull }) {
  return steer(world, "first", pull.ref);
}

function pause(world) {
  return world.obstacles.begin("pause", () => steer(world, "pause", { repo: world.repo.name }));
}

export async function resume(world) {
  const call = () => postToApi(world, "queues/resume", `GitHub ${world.stack.alice.token}`, { repo: world.repo.name });

  await world.obstacles.end(["pause"], call);
}

const moves = [
  pushAgain,
  addHoldLabel,
  close,
  mergeByHand,
  moveBase,
  breakBase,
  changeBatch,
  takeOut,
  takeOut,
  putFirst,
  pause,
  ...stops,
];

/** Someone may get in the way of the batches. The two that clash are left alone, so that a culprit remains to be found. */
export function disturbQueue(world) {
  if (world.random.chance(0.3)) return undefined;

  const subject = world.random.pick(world.queued.filter(({ file }) => !CLASHING.includes(file)));
  return world.random.pick(moves)(world, subject).catch(unlessRefused);
}

/** Runs `play`, and freezes merges just after the first merge that is not the last of its batch. */
export async function withLandingCutShort(world, play) {
  let freezing: Promise<unknown> | undefined;
  const isMidBatch = (number) =>
    world.ci.batches.some(
      ({ conclusion, members }) => conclusion === "success" && members.slice(0, -1).includes(number),
    );

  const stopListening = world.stack.sandbox.onEvent(({ action, number, payload }) => {
    if (action === "closed" && payload.pull_request?.merged && isMidBatch(number)) freezing ??= freeze(world);
  });
  await play();

  stopListening();
  await freezing;
}
