import type { Random } from "../../test/support/random.ts";
import type { Stack } from "../../test/support/stack.ts";
import { bridge, checkOut, cli, connect, type Interface, pi, remote } from "../interfaces.ts";
import { measure, sample, unhindered, withStack } from "../measure.ts";
import { duration, printTable, type Suite, spread } from "../report.ts";
import { createScene, LARGE, type Scene, type Size, SMALL } from "../scene.ts";
import { allSteps, nameOf } from "../steps.ts";

type Column = Map<string, string>;

const SAMPLES = 30;

function routesOf({ pull }: Scene): string[] {
  const views = ["", "/viewer", "/activity", "/merges", "/agents", "/health"].map((view) => `/api/dashboard${view}`);

  return [
    "/health",
    "/api/me",
    "/api/tokens",
    "/api/freezes",
    "/api/doctor",
    ...views,
    `/api/dashboard/pulls/${pull.repo}/${pull.number}`,
  ];
}

async function timeRoutes(scene: Scene): Promise<Column> {
  const { url } = scene.stack;
  const { token } = await scene.stack.agent("alice");
  const column: Column = new Map();

  for (const route of routesOf(scene)) {
    const times = await sample(SAMPLES, async () => {
      const response = await fetch(url + route, { headers: { authorization: `Bearer ${token}` } });
      if (!response.ok) throw new Error(`${route} answered ${response.status}.`);
      await response.arrayBuffer();
    });
    column.set(`\`${route.replace(/\?.*/, "").replace(/\/acme\/.*/, "/…")}\``, spread(times));
  }

  return column;
}

async function timeTools(stack: Stack, scene: Scene, open: Interface): Promise<Column> {
  await using cleanup = new AsyncDisposableStack();
  const cwd = open === remote ? undefined : await checkOut(scene, cleanup);
  const call = await connect(scene, open, cleanup, cwd);
  const column: Column = new Map();

  for (const step of allSteps(scene)) {
    const { result, trips, requests, points } = await measure(stack, () => call(step));
    column.set(nameOf(step), duration(result.ms) + (open === remote ? ` (${trips}, ${requests}, ${points})` : ""));
  }

  return column;
}

function print(title: string, columns: Record<string, Column>): void {
  const [first = new Map()] = Object.values(columns);
  const rows = [...first.keys()].map((name) => [
    name,
    ...Object.values(columns).map((column) => column.get(name) ?? ""),
  ]);

  printTable(title, ["Call", ...Object.keys(columns)], rows);
}

async function timeAll(stack: Stack, random: Random, ways: [name: string, Interface, Size][]): Promise<void> {
  const toolColumns: Record<string, Column> = {};
  const routeColumns: Record<string, Column> = {};

  for (const [name, open, size] of ways) {
    const scene = await createScene(stack, random, size);
    if (open === remote) routeColumns[name.replace("MCP, ", "")] = await timeRoutes(scene);
    toolColumns[name] = await timeTools(stack, scene, open);
  }

  print("Every tool, once each, with GitHub 100 ms away: time (trips in series, requests, points)", toolColumns);
  print(`Routes: p50 / p95 of ${SAMPLES}`, routeColumns);
}

export const tools: Suite = (random) =>
  withStack({ bindings: unhindered }, (stack) =>
    timeAll(stack, random, [
      ["MCP, small", remote, SMALL],
      ["MCP, large", remote, LARGE],
      ["Bridge", bridge, SMALL],
      ["Pi", pi, SMALL],
      ["CLI", cli, SMALL],
    ]),
  );
