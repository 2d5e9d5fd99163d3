import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { TestRunner } from "../jobs/runner.ts";
import { answer, review } from "./agents.ts";
import { push, unlessRefused } from "./people.ts";

const FIXABLE = ["conflict", "ci-failing", "queue-failed", "feedback"];

/** Two of bob's contend for his reviews, and all four for the fixes. */
export async function addRunners(world) {
  const { stack, repo } = world;
  const names = ["alice/runner", "bob/runner", "bob/second-runner", "carol/runner"];

  world.runners = await Promise.all(
    names.map((name) => TestRunner.signIn(stack, name, { repo: repo.name, adopt: true })),
  );
  /** Each job that a runner was given, and whether it was seen to have another holder. */
  world.assignments = [];
}

async function isAlive({ stack }, { token }) {
  const headers = { authorization: `Bearer ${token}` };

  return fetch(`${stack.url}/api/me`, { headers }).then(
    ({ ok }) => ok,
    () => false,
  );
}

/** The new token was given before the old one is tried, and still works after that, so both worked at once. */
async function noteAssignment(world, assignment) {
  const earlier = world.assignments.filter(({ job }) => job.id === assignment.job.id);
  world.assignments.push(assignment);

  for (const other of earlier) {
    if ((await isAlive(world, other)) && (await isAlive(world, assignment))) assignment.isShared = true;
  }
}

async function doTheJob(world, runner, assignment, subject) {
  // The invariants tell agents apart by identity, and all of a runner's jobs are one agent's.
  const agent = await runner.agentOf(assignment);
  runner.call = (tool, input) => agent.call(tool, input);

  try {
    if (assignment.job.kind === "review") await review(world, subject, runner);
    else if (world.random.chance(0.5)) await answer(world, subject, runner);
    else await push(world, subject).catch(unlessRefused);
  } finally {
    await agent.close();
  }
}

async function takeJob(world, runner) {
  const { assignment } = await runner.ask();
  if (!assignment) return;

  await noteAssignment(world, assignment);
  const subject = world.subjects.find(({ name }) => name === assignment.job.pr);
  const end = subject ? world.random.pick(["finished", "finished", "failed", "handed-back", "crash"]) : "handed-back";

  if (subject && world.random.chance(0.6)) await doTheJob(world, runner, assignment, subject);
  await runner.heartbeat(assignment);
  if (end !== "crash") await runner.finish(assignment, { end });
}

/** Each runner that is free asks for a job. One whose request fails says no more, as if it had crashed. */
export function runJobs(world) {
  return world.runners
    .filter(({ isBusy }) => !isBusy)
    .map(async (runner) => {
      runner.isBusy = true;
      await sleep(world.random.below(50));

      await takeJob(world, runner).catch((error) => {
        if (/^(400|500) /.test(error.message)) world.crashes.push(`a runner: ${error.message}`);
      });
      runner.isBusy = false;
    });
}

async function jobsOf({ runners: [runner], repo }, { pull }) {
  return (await runner.api(`/api/jobs?repo=${repo.name}&pr=${pull.number}`)).jobs;
}

export async function noJobHadTwoHolders(world, subject) {
  const given = world.assignments.filter(({ job }) => job.pr === subject.name);
  expect(
    given.filter(({ isShared }) => isShared),
    "jobs with two tokens that worked",
  ).toEqual([]);

  const jobs = await jobsOf(world, subject);
  for (const { id, tries } of jobs) {
    const overlaps = tries.filter(({ startedAt }, index) => index > 0 && !(tries[index - 1].endedAt <= startedAt));
    expect(overlaps, `tries of ${id} that began before the last had ended`).toEqual([]);
  }

  const recorded = jobs.flatMap(({ id, tries }) => tries.map(({ agent, startedAt }) => `${id} ${agent} ${startedAt}`));
  const told = given.map(({ job: { id, tries } }) => `${id} ${tries.at(-1).agent} ${tries.at(-1).startedAt}`);
  expect(recorded, "the tries on record").toEqual(expect.arrayContaining(told));
}

/** What waits for an agent has a job that a runner can take, or that calls a person. No other job is left open. */
export async function noJobWasLost(world, subject, { row }) {
  const open = (await jobsOf(world, subject)).filter(
    ({ state, retryable }) => retryable || !["done", "cancelled", "failed", "capped"].includes(state),
  );
  const kinds = open.map(({ kind }) => kind);

  const codes = row?.blockers.map(({ code }) => code) ?? [];
  const isAuthors = row?.turn.who === "author" && row.monitors.length > 0 && row.ci !== "pending";
  if (isAuthors && FIXABLE.includes(codes[0])) expect(kinds, "its open jobs").toContain("fix");
  if (row?.waitingOn.length > 0 && row.claims.length === 0) expect(kinds, "its open jobs").toContain("review");

  for (const { id, kind, headSha, state, needsPerson, for: addressees } of open) {
    const isNeeded = kind === "fix" ? codes.some((code) => FIXABLE.includes(code)) : row?.waitingOn.length > 0;
    expect({ isNeeded, headSha }, `the open job ${id}`).toEqual({ isNeeded: true, headSha: row?.headSha });
    if (needsPerson) continue;

    const answers = await Promise.all(world.runners.map((runner) => runner.ask({ id })));
    const takers = world.runners.filter((_, index) => answers[index].assignment);
    // A dispute on one head is for the reviewer that raised it, and so for none of the runners.
    const isDispute = kind === "review" && addressees.some((name) => name.endsWith("/reviewer"));
    const what = `takers of ${id}, which is ${state}: ${JSON.stringify(answers[0].passedOver)}`;
    expect(takers.length, what).toBe(isDispute ? 0 : 1);
    await takers[0]?.finish(answers.find(({ assignment }) => assignment).assignment, { end: "handed-back" });
  }
}
