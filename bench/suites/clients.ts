import { parseTarGzip } from "nanotar";
import { PiHome } from "../../test/pi/home.ts";
import { BUILT_CLI, bridge, type Call, checkOut, cli, connect, pi, remote, run } from "../interfaces.ts";
import { repeat, sample, unhindered, withStack } from "../measure.ts";
import { against, duration, median, printTable, type Suite } from "../report.ts";
import { createScene, SMALL } from "../scene.ts";
import type { Step } from "../steps.ts";

const CALLS = 100;
const STARTS = 9;

/** How much longer Pi takes to answer its first command with the extension than without. */
async function piStart(env: Record<string, string>): Promise<number> {
  const home = await PiHome.create();

  try {
    const start = async (extensions?: string[]): Promise<number> => {
      const startedAt = performance.now();
      const started = await home.start({ env, extensions });
      const ms = performance.now() - startedAt;

      await started.stop();
      return ms;
    };
    return median((await repeat(STARTS + 1, async () => (await start()) - (await start([])))).slice(1));
  } finally {
    await home.close();
  }
}

/** The bytes of all files in the package that the server gives out. It has no dependencies. */
async function clientSize(url: string): Promise<number> {
  const files = await parseTarGzip(await (await fetch(`${url}/pullwire.tgz`)).arrayBuffer());

  return files.reduce((sum, { size }) => sum + size, 0);
}

export const clients: Suite = (random) =>
  withStack({ bindings: unhindered }, async (stack) => {
    await using cleanup = new AsyncDisposableStack();
    const scene = await createScene(stack, random, SMALL);
    const step: Step = { tool: "pr_status", input: scene.pull.ref, gives: /ci-failing/ };
    const typical = async (call: Call, times: number, input = step.input): Promise<number> =>
      median((await repeat(2 * times, () => call({ ...step, input }))).slice(times).map(({ ms }) => ms));

    const direct = await typical(await connect(scene, remote, cleanup), CALLS);
    const rows = [["`pr_status` over remote MCP", duration(direct), ""]];

    const cwd = await checkOut(scene, cleanup);
    for (const [name, open] of Object.entries({ "the bridge": bridge, Pi: pi })) {
      const call = await connect(scene, open, cleanup, cwd);

      for (const [manner, input] of Object.entries({ "": step.input, ", with no input": {} })) {
        const ms = await typical(call, CALLS, input);
        rows.push([
          `\`pr_status\` through ${name}${manner}`,
          duration(ms),
          against("adds under 5 ms", ms - direct < 5),
        ]);
      }
    }

    const cliStart = median(await sample(STARTS, () => run(process.execPath, [BUILT_CLI, "--version"])));
    const cliCall = await typical(await connect(scene, cli, cleanup), STARTS);
    const added = await piStart({ PULLWIRE_URL: stack.url, PULLWIRE_TOKEN: (await stack.agent("alice")).token });
    const megabytes = (await clientSize(stack.url)) / 1e6;

    printTable(
      "Clients: medians",
      ["Measure", "Result", "Target"],
      [
        ...rows,
        ["The CLI's start", duration(cliStart), against("150 ms", cliStart < 150)],
        ["`pr_status` through the CLI, with its start", duration(cliCall), ""],
        ["What the extension adds to Pi's start", duration(added), against("150 ms", added < 150)],
        ["What a teammate installs", `${megabytes.toFixed(1)} MB`, against("5 MB", megabytes < 5)],
      ],
    );
  });
