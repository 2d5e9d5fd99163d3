import { seeded } from "../../test/support/random.ts";
import { startStack } from "../../test/support/stack.ts";
import { playLife } from "../life/life.ts";
import { type Cost, costOf, type Reading } from "../life/model.ts";
import { type Playbook, today } from "../life/playbook.ts";
import { against, printTable, type Suite } from "../report.ts";
import { firstRelease, unpackFirstRelease } from "../rivals/first-release.ts";

interface Measure {
  name: string;
  unit: keyof Cost;
  counts?(reading: Reading): boolean;
  /** By default, half of 0.1.0's. */
  target?: number;
}

const MEASURES: Measure[] = [
  { name: "Wakes", unit: "wakes" },
  { name: "Calls", unit: "calls" },
  { name: "Bytes read", unit: "bytes" },
  { name: "Wakes for the failure", unit: "wakes", counts: ({ stage }) => stage === "failure", target: 1 },
  { name: "Calls to its cause", unit: "calls", counts: ({ stage }) => stage === "failure", target: 1 },
  { name: "Calls for eight threads", unit: "calls", counts: ({ stage }) => stage === "threads", target: 2 },
  {
    name: "Bytes to claim five lines again",
    unit: "bytes",
    counts: ({ stage, tool }) => stage === "second round" && tool === "review_claim",
    target: 2500,
  },
];

export const life: Suite = async (random) => {
  await using cleanup = new AsyncDisposableStack();
  const seed = random.below(1e9);

  const play = async (start: typeof startStack, playbook: Playbook): Promise<Reading[]> => {
    const stack = await start();
    stack.settleTimeoutMs = 300_000;

    return playLife(stack, playbook, seeded(seed)).finally(() => stack.close());
  };
  const lives = [
    await play(await unpackFirstRelease(cleanup), firstRelease),
    await play(startStack, today),
    await play(startStack, { ...today, start: {} }),
  ];

  const rows = MEASURES.map(({ name, unit, counts = () => true, target }) => {
    const [before = 0, now = 0, toldAll = 0] = lives.map((readings) => costOf(readings.filter(counts))[unit]);
    return [
      name,
      before,
      now,
      toldAll,
      against(target?.toLocaleString("en-US") ?? "half", now <= (target ?? before / 2)),
    ];
  });
  printTable("A pull request's life", ["Measure", "0.1.0", "Now", "Without `onlyMyTurn`", "Target"], rows);
};
