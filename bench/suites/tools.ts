import type { Random } from "../../test/support/random.ts";
import type { Stack } from "../../test/support/stack.ts";
import { bridge, checkOut, cli, connect, type Interface, pi, remote } from "../interfaces.ts";
import { measure, unhindered, withStack } from "../measure.ts";
import { duration, printTable, type Suite } from "../report.ts";
import { createScene, LARGE, type Scene, type Size, SMALL } from "../scene.ts";
import { allSteps, nameOf } from "../steps.ts";

type Column = Map<string, string>;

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
  const columns: Record<string, Column> = {};

  for (const [name, open, size] of ways) {
    const scene = await createScene(stack, random, size);
    columns[name] = await timeTools(stack, scene, open);
  }

  print("Every tool, once each, with GitHub 100 ms away: time (trips in series, requests, points)", columns);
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
