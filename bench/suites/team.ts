import { setTimeout as sleep } from "node:timers/promises";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { selfReviewTexts } from "../../test/review/scene.ts";
import type { Agent } from "../../test/support/agent.ts";
import type { Random } from "../../test/support/random.ts";
import type { Repo } from "../../test/support/repo.ts";
import type { Stack } from "../../test/support/stack.ts";
import type { BoardPage } from "../../worker/dashboard/rules/board.ts";
import { callsOf, combine, dollarsFor, gigabyteSecondsOf, type Spent } from "../bill.ts";
import { run } from "../interfaces.ts";
import { pointsOf, repeat, rest, sample, unhindered, withStack } from "../measure.ts";
import { printTable, type Suite, spread } from "../report.ts";

const USUAL = { repos: 30, pulls: 200, agents: 20, pullsADay: 60 };
const LOGINS = ["alice", "bob", "carol"];
const SAMPLES = 100;
const TITLE = "Change";
/** As long as an access check lasts. */
const QUIET_MINUTES = 5;
const HOUR = 3_600_000;
/** Real GitHub is slower than the sandbox, and an object stays awake for as long as it waits. */
const ASSUMED_TRIP_MS = 1000;

interface Team {
  stack: Stack;
  repos: Repo[];
  /** Each is monitored by the agent at its place. */
  monitored: [Pull, Agent][];
}

type Figures = Record<string, string | number>;

/** Hundreds of repositories take more requests than a minute allows. */
async function load(stack: Stack, repo: string): Promise<void> {
  try {
    await stack.worker.loadRepository(repo);
  } catch (error) {
    if (!/rate limit/.test(String(error))) throw error;

    await stack.advance(60_000);
    await load(stack, repo);
  }
}

async function assemble(stack: Stack, scale: number, cleanup: AsyncDisposableStack): Promise<Team> {
  // The team is there before Pullwire hears of it, which spares thousands of deliveries.
  await stack.faults({ dropWebhooks: 1 });
  const repos = await repeat(USUAL.repos * scale, () => stack.createRepo({ policy: { reviewers: ["bob"] } }));
  const pulls = await repeat(USUAL.pulls * scale, async (index) => {
    const pull = await repos[index % repos.length]?.openPull({ title: `${TITLE} ${index}` });
    await pull?.check("test", index % 4 === 0 ? "failure" : "success");
    return pull ?? [];
  });
  await stack.faults();

  for (const { name } of repos) await load(stack, name);
  const agents = await repeat(USUAL.agents * scale, (index) => stack.agent(LOGINS[index % LOGINS.length] ?? ""));
  const { token } = await stack.agent("alice");
  const loaded = async (): Promise<number> =>
    Object.values((await board(stack, token)).counts).reduce((sum, { total }) => sum + total, 0);
  for (let before = -1, now = 0; now < pulls.length; [before, now] = [now, await loaded()]) {
    // Loading is paced, and pauses when half of the hour's budget is spent.
    await (now === before ? stack.advance(HOUR) : sleep(2000));
  }

  const monitored = pulls
    .flat()
    .slice(0, 3 * agents.length)
    .flatMap((pull, index): [Pull, Agent][] => {
      const agent = agents[index % agents.length];
      return agent ? [[pull, agent]] : [];
    });
  for (const [pull, agent] of monitored) await agent.call("pr_monitor", { action: "start", ...pull.ref });

  for (const { token } of agents) {
    const socket = new WebSocket(`${stack.url}/events`, { headers: { authorization: `Bearer ${token}` } });
    cleanup.defer(() => socket.close());
  }

  await repeat(2, () => stack.advance(HOUR));
  return { stack, repos, monitored };
}

async function board(stack: Stack, token: string, query = ""): Promise<BoardPage> {
  const response = await fetch(`${stack.url}/api/dashboard${query}`, { headers: { authorization: `Bearer ${token}` } });

  return JSON.parse(await response.text());
}

async function latencies({ stack, monitored }: Team, random: Random): Promise<Figures> {
  const some = Array.from({ length: 20 }, () => random.pick(monitored));
  const [, agent] = random.pick(monitored);
  const onAny = (tool: string) => (): Promise<unknown> => {
    const [pull, its] = random.pick(some);
    return its.call(tool, pull.ref);
  };

  const figures = {
    "`pr_status`, p50 / p95": spread(await sample(SAMPLES, onAny("pr_status"))),
    "`pr_watch`": spread(await sample(SAMPLES, onAny("pr_watch"))),
    "`review_list` over all repositories": spread(await sample(SAMPLES, () => agent.call("review_list"))),
    "`/api/dashboard`": spread(await sample(SAMPLES, () => board(stack, agent.token))),
    "The same, 500 rows": spread(await sample(SAMPLES, () => board(stack, agent.token, "?limit=500"))),
    "The same, searched for a word in every title": spread(
      await sample(SAMPLES, () => board(stack, agent.token, `?q=${TITLE}`)),
    ),
  };

  await stack.faults({ latencyMs: 100 });
  const wakes = [];
  for (const [pull, its] of new Map(
    some.filter(([pull]) => monitored.findIndex(([other]) => other === pull) % 4 !== 0),
  )) {
    await its.drain();
    const start = performance.now();
    await Promise.all([its.next(/CI failed: "lint"/), pull.check("lint", "failure")]);
    wakes.push(performance.now() - start);
  }
  await stack.faults();

  return { ...figures, "A failing check to the agent": spread(wakes) };
}

async function spend(stack: Stack, work: () => Promise<unknown>): Promise<Spent> {
  await rest(stack);
  await stack.clearRequests();
  const before = await stack.usage();

  await work();
  await rest(stack);

  const after = await stack.usage();
  const traffic = stack.sandbox.traffic();
  return {
    requests: after.requests - before.requests,
    calls: Object.fromEntries(
      Object.entries(after.calls).map(([name, count]) => [name, count - (before.calls[name] ?? 0)]),
    ),
    rowsWritten: after.rowsWritten - before.rowsWritten,
    awakeMs: traffic.length * ASSUMED_TRIP_MS,
    githubRequests: traffic.length,
    points: pointsOf(traffic),
  };
}

/** Three pushes of 20 checks each, a review round, four comments with their replies, and a merge. */
async function lifeOfAPull(stack: Stack, repo: Repo, author: Agent, reviewer: Agent): Promise<void> {
  const pull = await repo.openPull();
  await author.call("pr_monitor", { action: "start", ...pull.ref });

  await repeat(3, async (push) => {
    if (push > 0) await pull.push({ "more.txt": `${push}\n` });
    for (const state of ["queued", "in_progress", "success"] as const)
      await repeat(20, (job) => pull.check(`job ${job}`, state));
  });

  const pinned = { ...pull.ref, reviewedSha: pull.headSha };
  await author.call("pr_self_review", { ...pinned, ...selfReviewTexts });
  await author.call("pr_request_review", pull.ref);
  await reviewer.call("review_claim", pull.ref);
  await reviewer.call("review_complete", { ...pinned, event: "approve", summary: "Fine." });

  await repeat(4, async (comment) => {
    await pull.as(stack.carol).comment(`Question ${comment}`);
    await author.call("pr_monitor", { action: "feedback", ...pull.ref });
    await author.call("pr_monitor", { action: "reply", ...pull.ref, body: `Answer ${comment}` });
  });
  await pull.merge();
}

/** The ready labels and stall comments of a large team are paced over hours, and are no part of a quiet one. */
async function awaitWrites(stack: Stack): Promise<void> {
  for (let round = 0; round < 20; round++) {
    await stack.clearRequests();
    await repeat(2, () => stack.advance(HOUR));
    if (!stack.sandbox.traffic().some(({ path }) => path.includes("/issues/"))) return;
  }
}

async function bill({ stack, repos }: Team, scale: number, random: Random): Promise<Figures> {
  const [author, reviewer] = [await stack.agent("alice"), await stack.agent("bob")];
  await awaitWrites(stack);

  const quiet = await spend(stack, () => repeat(QUIET_MINUTES, () => stack.advance(60_000)));
  const life = await spend(stack, () => repeat(3, () => lifeOfAPull(stack, random.pick(repos), author, reviewer)));
  await author.drain();
  const wait = await spend(stack, () =>
    repeat(10, () => author.call("pr_wait", { cursor: author.cursor, timeoutSeconds: 0 })),
  );

  const minutes = 30 * 24 * 60;
  const month = combine([quiet, minutes / QUIET_MINUTES], [life, (USUAL.pullsADay * scale * 22) / 3]);

  // An agent without a socket calls pr_wait every 40 seconds, at worst day and night.
  const waiting = combine([month, 1], [wait, (USUAL.agents * scale * minutes * 1.5) / 10]);

  return {
    "GitHub requests in a quiet hour, with access checks": (quiet.githubRequests * 60) / QUIET_MINUTES,
    "GraphQL points in a quiet hour": (quiet.points * 60) / QUIET_MINUTES,
    "GitHub requests in the life of a pull request": Math.round(life.githubRequests / 3),
    "Worker requests a month": month.requests,
    "Object calls a month": callsOf(month),
    "Of those, to the installation": month.calls.Installation ?? 0,
    "Rows written a month": month.rowsWritten,
    "GB-s a month": gigabyteSecondsOf(month),
    "The monthly bill": `$${dollarsFor(month).toFixed(2)}`,
    "The same, with every agent in `pr_wait` day and night": `$${dollarsFor(waiting).toFixed(2)}`,
  };
}

async function residentMegabytes(): Promise<number> {
  const { stdout } = await run("ps", ["-A", "-o", "ppid=,rss=,comm="]);
  const ours = stdout
    .split("\n")
    .map((row) => row.trim().split(/\s+/))
    .find(([parent, , command]) => Number(parent) === process.pid && command?.includes("workerd"));

  return Math.round(Number(ours?.[1]) / 1024);
}

export const team: Suite = async (random) => {
  const { SWEEP_SECONDS: _, ...bindings } = unhindered;
  const columns: Figures[] = [];

  for (const scale of [1, 10]) {
    await withStack({ bindings }, async (stack) => {
      await using cleanup = new AsyncDisposableStack();
      const team = await assemble(stack, scale, cleanup);

      columns.push({
        "Repositories, open pull requests, agents": [USUAL.repos, USUAL.pulls, USUAL.agents]
          .map((count) => count * scale)
          .join(", "),
        ...(await latencies(team, random)),
        "workerd's memory with every object awake": `${await residentMegabytes()} MB`,
        ...(await bill(team, scale, random)),
      });
    });
  }

  const names = Object.keys(columns[0] ?? {});
  printTable(
    "A team",
    ["", "Usual", "Ten times that"],
    names.map((name) => [name, ...columns.map((column) => column[name] ?? "")]),
  );
};
