import { setTimeout as sleep } from "node:timers/promises";
import { agentsMoves, attend, seekMerge, stops, unfreeze } from "./agents.ts";
import { mishaps, outages } from "./mishaps.ts";
import { fail, finishCi, personMoves, prepareMerge, push } from "./people.ts";
import { admitGuest } from "./world.ts";

const ROUNDS = 6;

export async function play(world) {
  const { stack, random, subjects } = world;
  const before = 1 + random.below(ROUNDS - 1);

  await playRounds(world, before);
  await playMerges(world, 0.3);
  await playOutage(world, random.pick(outages));
  await playRounds(world, ROUNDS - before);
  await playMerges(world, 0.7);

  await Promise.all([admitGuest(world), random.chance(0.8) && unfreeze(world)]);
  await letMinutesPass(world, [1]);

  // The last changes come with no webhook and no call after them, so only the sweep can find them.
  await stack.faults({ dropWebhooks: 1 });
  for (const subject of subjects) await personMoves(world, subject);
  await stack.faults();

  // Long enough for back-offs, sweeps, and the longest wait for CI.
  await letMinutesPass(world, [1, 1, 1, 31, 1, 1]);
}

async function playRounds(world, rounds) {
  const { stack, random, subjects, listeners } = world;
  const agentsAtWork = [];

  for (let round = 0; round < rounds; round++) {
    // Agents are left to carry on across rounds, so that a mishap strikes in the middle of their calls.
    for (const subject of subjects) if (random.chance(0.6)) agentsAtWork.push(random.pick(agentsMoves)(world, subject));

    await Promise.all([
      sleep(random.below(100)).then(() => random.pick(mishaps)(world)),
      ...subjects.map((subject) => personMoves(world, subject)),
    ]);
    await Promise.allSettled([...Object.values(listeners).map((agent) => agent.drain()), sleep(random.below(400))]);
  }

  await stack.faults();
  await Promise.all(agentsAtWork);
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

    await agent.drain();
    const tells = ({ kind, ref, last, text }) =>
      text.includes(head) || (ref === start.monitorId && last) || (kind === "outage" && outage.stopsReads);
    const told = agent.seen.some((event) => event.id > start.cursor && tells(event));
    if (!told) world.silences.push(`the ${name}, of ${subject.name}, while ${outage.name}`);
  }
}

/** The clock moves in steps, since work that one timer starts may set another. */
async function letMinutesPass({ stack }, steps) {
  for (const minutes of steps) await stack.advance(minutes * 61_000);
}
