import { requiring } from "../../test/merge/queue-scene.ts";
import { ownFiles, StackScene, sameLine } from "../../test/merge/stack-scene.ts";
import type { Stack } from "../../test/support/stack.ts";
import { MERGE_METHODS } from "../../worker/core/policy.ts";
import { HOUR, MINUTE } from "../../worker/core/time.ts";
import { pointsOf, withStack } from "../measure.ts";
import { printTable, type Suite } from "../report.ts";

const SIZES = [3, 10];
/** A stack that has not landed after so many minutes for each layer is stuck. */
const LONGEST = 3;

const KINDS = [
  ...MERGE_METHODS.flatMap((mergeMethod) => [
    { mergeMethod, name: "own files", changes: ownFiles, native: false },
    { mergeMethod, name: "one line", changes: sameLine, native: false },
  ]),
  ...MERGE_METHODS.map((mergeMethod) => ({
    mergeMethod,
    name: "one line, in GitHub's stack",
    changes: sameLine,
    native: true,
  })),
];

async function land(stack: Stack, kind: (typeof KINDS)[number], size: number): Promise<(string | number)[]> {
  const { mergeMethod, name, changes, native } = kind;
  const scene = await StackScene.create(stack, changes(size), { policy: { mergeMethod } });
  if (native) await scene.makeNative();
  await scene.queue.repo.push({ "moved.txt": "The base has moved on.\n" });
  await scene.queue.addRuleset("~DEFAULT_BRANCH", [requiring("test")]);

  // The layers are read, and the hour's budgets begin anew.
  await stack.advance(HOUR);
  await stack.quiet();
  await stack.clearRequests();

  await scene.monitor();
  // CI takes a minute, so that the Worker's pacing is not what ends the scene.
  for (let minutes = 0; minutes < LONGEST * size && (await scene.merged()).includes(false); minutes++) {
    await stack.advance(MINUTE);
    await scene.passNewHeads();
  }

  const traffic = stack.sandbox.traffic();
  const merged = (await scene.merged()).filter(Boolean).length;
  const each = (total: number): string => (total / size).toFixed(1);
  return [
    mergeMethod,
    name,
    size,
    merged,
    (await scene.wakes()).length,
    scene.runs.length,
    each(traffic.length),
    each(pointsOf(traffic)),
  ];
}

export const stacks: Suite = () =>
  withStack({}, async (stack) => {
    const rows = [];
    for (const kind of KINDS) for (const size of SIZES) rows.push(await land(stack, kind, size));

    const head = [
      "Method",
      "Layers edit",
      "Layers",
      "Merged",
      "Wakes before a merge",
      "CI runs",
      "Requests for each",
      "Points for each",
    ];
    printTable("Landing a stack", head, rows);
  });
