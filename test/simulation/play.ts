import { setTimeout as sleep } from "node:timers/promises";
import { agentsMoves, attend, requestReview, seekMerge, stops, unfreeze } from "./agents.ts";
import { mishaps, outages } from "./mishaps.ts";
import { fail, finishCi, personMoves, prepareMerge, push } from "./people.ts";
import { disturbQueue, fillQueue, mendBase, resume, withLandingCutShort } from "./queue-moves.ts";
import { runJobs } from "./runners.ts";
import { playStack } from "./stacks.ts";
import { admitGuest } from "./world.ts";

const ROUNDS = 6;
/** A queue that is still at work after so many minutes of prompt CI is going round in circles. */
const LONGEST_DRAIN = 25;

export async function play(world) {
  const { stack, random, subjects, seed } = world;
  const before = 1 + random.below(ROUNDS / 2);

  await playStack(world, () => drainQueue(world));
  await playRounds(world, before);
  await playJobs(world);
  await playMerges(world, 0.3);
  await playOutage(world, random.pick(outages));

  // From here on, all happens while batches are being tested.
  await fillQueue(world);
  if (seed % 4 === 0) await withLandingCutShort(world, () => drainQueue(world));
  await playRounds(world, ROUNDS - before);
  await playMerges(world, 0.7);
  await drainQueue(world);

  await Promise.all([admitGuest(world), mendBase(world), resume(world), seed % 5 !== 0 && unfreeze(world)]);
  await letMinutesPass(world, [1]);

  // The last changes come with no webhook and no call after them, so only the sweep can find them.
  await stack.faults({ dropWebhooks: 1 });
  for (const subject of subjects) await personMoves(world, subject);
  await stack.faults();

  // Long enough for back-offs, sweeps, and the longest wait for CI.
  await letMinutesPass(world, [1, 1, 1, 31, 1]);
  await drainQueue(world);
}

async function playRounds(world, rounds) {
  const { stack, random, subjects, listeners, ci } = world;
  const agentsAtWork = [];

  for (let round = 0; round < rounds; round++) {
    // Agents are left to carry on across rounds, so that a mishap strikes in the middle of their calls.
    for (const subject of subjects) if (random.chance(0.6)) agentsAtWork.push(random.pick(agentsMoves)(world, subject));
    agentsAtWork.push(...runJobs(world));

    await Promise.all([
      sleep(random.below(100)).then(() => random.pick(mishaps)(world)),
      ...subjects.map((subject) => personMoves(world, subject)),
      world.queued.length > 0 && sleep(random.below(200)).then(() => disturbQueue(world)),
      ci.catchUp(),
    ]);
    await Promise.allSettled([...Object.values(listeners).map((agent) => agent.drain()), sleep(random.below(400))]);
  }

  await stack.faults();
  await Promise.all(agentsAtWork);
}

/** Pull requests need reviews and a fix, and runners contend for those under mishaps, as leases run out. */
async function playJobs(world) {
  const { stack, random, subjects } = world;
  await Promise.all([requestReview(world, subjects[3]), requestReview(world, subjects[4]), fail(world, subjects[4])]);

  for (let round = 0; round < 2; round++) {
    await Promise.all([sleep(random.below(100)).then(() => random.pick(mishaps)(world)), ...runJobs(world)]);
    await stack.faults();
    await letMinutesPass(world, [1]);
  }
}

/** Chance alone seldom makes a pull request ready, so a share is brought to the point of merging, under one mishap. */
async function playMerges(world, share) {
  const { stack, random } = world;
  const subjects = world.subjects.filter(() => random.chance(share));

  if (random.chance(0.85)) await unfreeze(world);
  await Promise.all(subjects.map((subject) => prepareMerge(world, subject)));
  await Promise.all(subjects.map((subject) => attend(world, subject)));

  await Promise.all([
    sleep(random.below(100)).then(() => random.pick(mishaps)(world)),
    ...subjects.map((subject) => finishCi(world, subject).then(() => seekMerge(world, subject))),
  ]);
  await stack.faults();
}

/**
 * Lets minutes pass until two go by with no run of CI, push or change of base, and notes where the base then stands. One is
 * too few: a late webhook can arrive after the clock has moved, and its short timer then waits for the next move.
 */
async function drainQueue(world) {
  const { stack, ci, pushes, rests } = world;
  const steps = () => ci.started + pushes.length + stack.logs.filter(({ event }) => event === "retargeted").length;

  for (let minutes = 0, quiet = 0; quiet < 2; minutes++) {
    if (minutes === LONGEST_DRAIN) throw new Error("The merge queue does not come to rest.");

    const before = steps();
    await letMinutesPass(world, [1]);
    quiet = before === steps() ? quiet + 1 : 0;
  }

  const { sha } = pushes.findLast(({ ref }) => ref === "refs/heads/main") ?? {};
  rests.push({ sha, testedTrees: ci.batches.filter(({ conclusion }) => conclusion).map(({ tree }) => tree) });
}

/** An hour in which people carry on, and agents take back what they asked for. */
async function playOutage(world, outage) {
  const { stack, random, subjects } = world;

  await outage.begin(world);
  // By then no cached access is left.
  await letMinutesPass(world, [6]);

  await Promise.all(subjects.map((subject) => personMoves(world, subject)));
  await Promise.all(subjects.map((subject) => random.chance(0.3) && random.pick(stops)(world, subject)));
  await listenForFailure(world, outage);

  await letMinutesPass(world, [45]);
  await stack.faults();
  await letMinutesPass(world, [10]);
}

/** Fails a check on a new head. Within ten minutes, whoever monitors it must hear of that, or of why they cannot. */
async function listenForFailure(world, outage) {
  const { stack, random, repo, listeners } = world;
  const open = await stack.alice.rest(`GET /repos/${repo.name}/pulls`);
  const candidates = world.subjects.filter(
    ({ watched, pull }) => watched && open.some(({ number }) => number === pull.number),
  );
  if (candidates.length === 0) return;

  const subject = random.pick(candidates);
  await push(world, subject);
  await fail(world, subject);
  await letMinutesPass(world, [2, 8]);

  const head = subject.pull.headSha.slice(0, 7);
  for (const [name, agent] of Object.entries(listeners)) {
    const start = subject.startBy(agent);
    if (!start) continue;

    // Where GitHub last said "no access", unread events can be neither shown nor dropped, so the wait gives the cause.
    const isRefused = await agent.drain().then(
      () => false,
      (error) =>
        (agent === world.guest && /GitHub.* Your cursor stays good/.test(error.message)) || Promise.reject(error),
    );
    if (isRefused) continue;

    const tells = ({ kind, ref, last, text }) =>
      text.includes(head) || (ref === start.monitorId && last) || (kind === "outage" && outage.stopsReads);
    const told = agent.seen.some((event) => event.id > start.cursor && tells(event));
    if (!told) world.silences.push(`the ${name}, of ${subject.name}, while ${outage.name}`);
  }
}

/** The clock moves in steps, since work that one timer starts may set another. */
async function letMinutesPass({ stack, ci }, steps) {
  for (const minutes of steps) {
    await ci.catchUp();
    await stack.advance(minutes * 61_000);
  }
}
