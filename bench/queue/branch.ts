import { setTimeout as sleep } from "node:timers/promises";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { QueueScene, requiring } from "../../test/merge/queue-scene.ts";
import type { Agent } from "../../test/support/agent.ts";
import type { Stack } from "../../test/support/stack.ts";
import { HOUR, MINUTE } from "../../worker/core/time.ts";
import { repeat } from "../measure.ts";
import { JOB, WORKFLOW } from "./ci.ts";
import type { Work } from "./work.ts";

const LOGINS = ["alice", "bob", "carol"];

/** Both numbers include the pull requests that are to merge. */
export interface Crowd {
  open: number;
  monitored: number;
  upToDate?: boolean;
}

/** A base with many green pull requests, none of them tested on its tip. */
export interface BusyBranch {
  scene: QueueScene;
  /** Those that are to merge, each with the agent that monitors it. */
  members: [Pull, Agent][];
  /** The other monitored ones, which are all `scene.agent`'s. */
  bystanders: Pull[];
}

async function openGreen({ stack, repo }: QueueScene, path: string): Promise<Pull> {
  const pull = await repo.openPull({ files: { [path]: `export const path = "${path}";\n` } });
  await stack.sandbox.playRun({ repo: repo.name, sha: pull.headSha, workflow: WORKFLOW }, { [JOB]: "success" });

  return pull;
}

/** Loading is paced, so the clock is moved whenever it pauses. */
async function load({ stack, repo }: QueueScene, open: number): Promise<void> {
  const loaded = (): number => new Set(stack.logs.filter(({ event }) => event === "read").map(({ pr }) => pr)).size;
  await stack.worker.loadRepository(repo.name);

  for (let before = -1, now = 0; now < open; [before, now] = [now, loaded()]) {
    if (now === before) await stack.moveClocks(10 * MINUTE);
    await sleep(2000);
  }
}

export async function createBusyBranch(stack: Stack, { paths }: Work, crowd: Crowd): Promise<BusyBranch> {
  // The pull requests are there before Pullwire hears of them, which spares thousands of deliveries.
  await stack.faults({ dropWebhooks: 1 });
  const scene = await QueueScene.create(stack, { policy: { ciGraceSeconds: undefined } });
  const pulls = await repeat(crowd.open, (index) => openGreen(scene, paths[index] ?? `other/${index}.ts`));
  await scene.repo.push({ "moved.txt": "The base has moved on.\n" });
  await scene.addRuleset("~DEFAULT_BRANCH", [requiring(JOB, crowd.upToDate)]);
  await stack.sandbox.idle();
  await stack.faults();
  await load(scene, crowd.open);

  const agents = await Promise.all(LOGINS.map((login) => stack.agent(login)));
  const monitored = pulls
    .slice(0, crowd.monitored)
    .map((pull, index): [Pull, Agent] => [
      pull,
      (index < paths.length && agents[index % agents.length]) || scene.agent,
    ]);
  for (const [pull, agent] of monitored) await agent.call("pr_monitor", { action: "start", ...pull.ref });

  // Labels are written and first reports sent, and the hour's budgets begin anew.
  for (const wait of [MINUTE, MINUTE, MINUTE, HOUR, MINUTE]) await stack.advance(wait);
  for (const agent of [scene.agent, ...agents]) await agent.drain();

  return { scene, members: monitored.slice(0, paths.length), bystanders: pulls.slice(paths.length, crowd.monitored) };
}
