import type { Stack } from "../../test/support/stack.ts";
import { connect, remote } from "../interfaces.ts";
import { type Measured, measure, repeat, rest, unhindered, withStack } from "../measure.ts";
import { against, duration, median, printTable, type Suite, spread } from "../report.ts";
import { createScene, type Scene, SMALL } from "../scene.ts";
import { mergeSteps, nameOf, ROUND_LENGTH, reviewSteps, type Step } from "../steps.ts";

const SAMPLES = 300;

function rowOf(
  name: string,
  { ms, trips, requests, points }: Omit<Measured<unknown>, "result">,
  target: string,
): (string | number)[] {
  return [name, duration(ms), trips, requests, points, target];
}

async function queueOfTwenty(stack: Stack, { repo }: Scene): Promise<Measured<unknown>> {
  const [asker, reviewer] = [await stack.agent("bob"), await stack.agent("carol")];
  for (const { ref } of await repeat(20, () => repo.openPull()))
    await asker.call("review_create", { ...ref, reviewers: ["carol"] });
  await reviewer.call("review_list");
  await rest(stack);

  const listed = await measure(stack, () => reviewer.call<{ pulls: unknown[] }>("review_list"));
  if (listed.result.pulls.length !== 20)
    throw new Error(`review_list gave ${listed.result.pulls.length} pull requests.`);
  return listed;
}

export const trips: Suite = (random) =>
  withStack({ bindings: unhindered }, async (stack) => {
    await using cleanup = new AsyncDisposableStack();
    const scene = await createScene(stack, random, SMALL);
    const call = await connect(scene, remote, cleanup);

    const status: Step = { tool: "pr_status", input: scene.pull.ref, gives: /ci-failing/, trips: 0 };
    const steps = [...reviewSteps(scene), ...mergeSteps(scene), status];
    const measured: [Step, Measured<unknown>][] = [];
    for (const step of steps) measured.push([step, await measure(stack, () => call(step))]);

    const round = measured.slice(0, ROUND_LENGTH).map(([, result]) => result);
    const sum = (key: "ms" | "trips" | "requests" | "points"): number =>
      round.reduce((total, result) => total + result[key], 0);
    const total = { ms: sum("ms"), trips: sum("trips"), requests: sum("requests"), points: sum("points") };

    const cached = [];
    for (const step of steps.filter(
      ({ tool, trips }) => trips === 0 && (tool === "pr_status" || tool === "pr_watch"),
    )) {
      await call(step);
      const times = (await repeat(2 * SAMPLES, () => call(step))).slice(SAMPLES).map(({ ms }) => ms);
      cached.push([nameOf(step), spread(times), against("15 ms at p50", median(times) < 15)]);
    }

    const queue = await queueOfTwenty(stack, scene);
    printTable(
      "Trips to GitHub, 100 ms away",
      ["Call", "Time", "Trips in series", "Requests", "Points", "Target"],
      [
        ...measured.flatMap(([step, result]) =>
          step.trips === undefined
            ? []
            : [rowOf(nameOf(step), result, against(`${step.trips}`, result.trips <= step.trips))],
        ),
        rowOf("`review_list`, 20 waiting", queue, against("0", queue.trips === 0)),
        rowOf("A review round", total, against("8 trips, 21 requests", total.trips <= 8 && total.requests <= 21)),
      ],
    );
    printTable(`Calls that need no trip: p50 / p95 of ${SAMPLES}`, ["Call", "Time", "Target"], cached);

    const { tools } = await (await stack.agent("alice")).client.listTools();
    const bytes = Buffer.byteLength(JSON.stringify(tools));
    printTable(
      "The default tool list",
      ["Tools", "Bytes of JSON", "Target"],
      [[tools.length, bytes, against("16 KB", bytes <= 16_000)]],
    );
  });
