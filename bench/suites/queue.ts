import type { Trip } from "../../sandbox/index.ts";
import type { Random } from "../../test/support/random.ts";
import { LATENCY, pointsOf, withStack } from "../measure.ts";
import { type Crowd, createBusyBranch } from "../queue/branch.ts";
import { type Played, play } from "../queue/play.ts";
import { createWork, type Outcome, type Work } from "../queue/work.ts";
import { against, duration, percentile, printTable, type Suite, spread } from "../report.ts";
import { speculativeQueue } from "../rivals/speculative-queue.ts";

const measures = {
  "GraphQL points for each merge": ({ traffic, merged }: Played) => pointsOf(traffic) / merged,
  "Requests for each merge": ({ traffic, merged }: Played) => traffic.length / merged,
  "Wakes for each merge": ({ wakes, merged }: Played) => wakes / merged,
  "CI runs for each merge": ({ runs, merged }: Outcome) => runs / merged,
  "CI durations in all": ({ durations }: Outcome) => durations,
};

interface Scene extends Crowd {
  name: string;
  pulls: number;
  culprits: number;
  /** The most that each measure may be. */
  targets: Record<string, number>;
}

const green: Scene = {
  name: "40 green pull requests, 200 monitored",
  pulls: 40,
  culprits: 0,
  open: 200,
  monitored: 200,
  targets: {
    "GraphQL points for each merge": 15,
    "Requests for each merge": 25,
    "CI runs for each merge": 0.1,
    "CI durations in all": 3,
  },
};

const clashing: Scene = {
  ...green,
  name: "The same, with two that fail only beside another",
  culprits: 2,
  targets: { "CI runs for each merge": 0.5, "CI durations in all": 10 },
};

const upToDate: Scene = {
  name: "20 on a branch that must be up to date",
  pulls: 20,
  culprits: 0,
  open: 40,
  monitored: 40,
  upToDate: true,
  targets: { "CI runs for each merge": 1, "Wakes for each merge": 1 },
};

const figure = (value: number): string => String(Number(value.toFixed(2)));

function printFigures(scene: Scene, work: Work, played: Played): void {
  const rivals = [1, Infinity].map((depth) => speculativeQueue(work, depth));
  const ofRivals: Record<string, string[]> = {
    "CI runs for each merge": rivals.map(measures["CI runs for each merge"]).map(figure),
    "CI durations in all": rivals.map(measures["CI durations in all"]).map(figure),
  };

  const rows = Object.entries(measures).map(([name, measure]) => {
    const [value, target] = [measure(played), scene.targets[name]];
    return [name, figure(value), ...(ofRivals[name] ?? ["", ""]), target ? against(`${target}`, value <= target) : ""];
  });

  const expected = scene.pulls - scene.culprits;
  const times = played.reportTimes.map(({ ms }) => ms);
  const p95 = percentile(times, 0.95);
  const limit = LATENCY + 200;
  printTable(
    scene.name,
    ["Measure", "Pullwire", "One at a time", "A build for each", "Target"],
    [
      [
        "Merged",
        played.merged,
        ...rivals.map(({ merged }) => merged),
        against(`${expected}`, played.merged === expected),
      ],
      ["Main stayed green", played.stayedGreen ? "yes" : "no", "", "", against("yes", played.stayedGreen)],
      ...rows,
      ["A failing check elsewhere", spread(times), "", "", against(`${duration(limit)} at p95`, p95 <= limit)],
      ["Of that, the sandbox was busy", spread(played.reportTimes.map(({ sandboxMs }) => sandboxMs)), "", "", ""],
      ["A failing check while the queue is empty", spread(played.idleReportTimes.map(({ ms }) => ms)), "", "", ""],
    ],
  );
}

function routeOf({ method, path, operation }: Trip): string {
  if (operation) return `GraphQL \`${operation}\``;

  const short = path
    .replace(/^\/repos\/[^/]+\/[^/]+/, "…")
    .replace(/(compare|heads|labels|pullwire)(\/|%2F).*/, "$1/…");

  return `\`${method} ${short.replace(/\/[\da-f]{40}|\/\d+/g, "/…")}\``;
}

function printRoutes({ name }: Scene, { traffic }: Played): void {
  const routes = [...Map.groupBy(traffic, routeOf)].sort(([, left], [, right]) => right.length - left.length);
  const refused = (trips: Trip[]): number => trips.filter(({ status }) => status >= 400).length;

  printTable(
    `${name}: where the requests go`,
    ["Route", "Requests", "GraphQL points", "Refused"],
    routes.map(([route, trips]) => [route, trips.length, pointsOf(trips) || "", refused(trips)]),
  );
}

function run(scene: Scene, random: Random): Promise<void> {
  const work = createWork(random, scene.pulls, scene.culprits);

  return withStack({}, async (stack) => {
    const played = await play(await createBusyBranch(stack, work, scene), work, random);

    printFigures(scene, work, played);
    printRoutes(scene, played);
  });
}

export const queue: Suite = async (random) => {
  for (const scene of [green, clashing, upToDate]) await run(scene, random);
};

export const largeQueue: Suite = (random) =>
  run({ ...green, name: "40 green, 200 monitored, 2,000 open", open: 2000 }, random);
