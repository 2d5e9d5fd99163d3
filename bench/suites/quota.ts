import type { Stack } from "../../test/support/stack.ts";
import { pointsOf, repeat, rest, unhindered, withStack } from "../measure.ts";
import { against, printTable, type Suite } from "../report.ts";
import { POLL_EVERY, poll } from "../rivals/poller.ts";

const WATCHERS = ["alice", "bob", "carol"];

type Row = (string | number)[];

async function quietHour(stack: Stack): Promise<Row> {
  const repos = await repeat(10, () => stack.createRepo());
  const pulls = (await Promise.all(repos.map((repo) => repeat(10, () => repo.openPull())))).flat();
  for (const pull of pulls) await pull.check("test", "success");

  for (const login of WATCHERS) {
    const agent = await stack.agent(login);
    for (const pull of pulls) await agent.call("pr_monitor", { action: "start", ...pull.ref });
  }
  await repeat(3, () => stack.advance(POLL_EVERY));
  await stack.clearRequests();

  let polls = 0;
  await repeat(60, async () => {
    await stack.advance(POLL_EVERY);
    polls += (await Promise.all(pulls.map((pull) => poll(stack.alice, pull)))).length;
  });

  const traffic = stack.sandbox.traffic();
  const name = `${pulls.length} quiet pull requests in ${repos.length} repositories, monitored by ${WATCHERS.length} people for an hour`;
  return [name, traffic.length, pointsOf(traffic), polls, against("200 requests", traffic.length <= 200)];
}

async function busyPush(stack: Stack): Promise<Row> {
  const pull = await (await stack.createRepo()).openPull();
  await pull.check("test", "success");
  await (await stack.agent("alice")).call("pr_monitor", { action: "start", ...pull.ref });
  await repeat(2, () => stack.advance(POLL_EVERY));

  const logged = stack.logs.length;
  await pull.push({ "more.txt": "More\n" });
  await rest(stack);
  await repeat(50, (job) => pull.check(`job ${job}`, "queued"));

  let polls = 0;
  await repeat(10, async (minute) => {
    await stack.advance(POLL_EVERY);
    await poll(stack.alice, pull).then(() => polls++);
    await repeat(5, (job) => pull.check(`job ${5 * minute + job}`, "success"));
  });
  await rest(stack);

  // Each read of a small pull request is one query, of one point.
  const reads = stack.logs.slice(logged).filter(({ event }) => event === "read").length;
  return ["The reads for one push with 50 checks over 10 minutes", reads, "", polls, against("4 reads", reads <= 4)];
}

export const quota: Suite = async () => {
  const { SWEEP_SECONDS: _, ...bindings } = unhindered;
  const rows: Row[] = [];

  for (const scene of [quietHour, busyPush])
    await withStack({ bindings }, async (stack) => void rows.push(await scene(stack)));
  printTable("GitHub's quota", ["Scene", "Requests", "GraphQL points", "Requests by each poller", "Target"], rows);
};
