import type { Page } from "playwright-core";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { launchBrowser, signedInPage } from "../../test/support/browser.ts";
import type { Random } from "../../test/support/random.ts";
import type { Stack } from "../../test/support/stack.ts";
import { MINUTE } from "../../worker/core/time.ts";
import { type Backlog, type BacklogSize, createBacklog } from "../backlog.ts";
import { callsOf } from "../bill.ts";
import {
  type Answer,
  answerOf,
  bridge,
  type Call,
  checkOut,
  cli,
  command,
  expected,
  type Place,
  pi,
  placeOf,
  remote,
} from "../interfaces.ts";
import { repeat, unhindered, withStack } from "../measure.ts";
import { duration, median, printTable, type Suite } from "../report.ts";
import { createScene, LARGE, prose, type Scene, type Size, SMALL } from "../scene.ts";
import type { Input } from "../steps.ts";

const SIZES: (Size & BacklogSize)[] = [
  { ...SMALL, each: 3, layers: 2, packages: 20 },
  { ...LARGE, each: 100, layers: 10, packages: 8000 },
];
const MOST_REPLIES = 30;

const WAYS = ["MCP", "Bridge", "Pi", "CLI", "HTTP", "Page"] as const;
type Way = (typeof WAYS)[number];

/** How often a read is timed through each. */
const SAMPLES: Record<Way, number> = { MCP: 11, Bridge: 11, Pi: 11, CLI: 3, HTTP: 11, Page: 3 };

/** Something to time, and how each interface that has it asks for it. */
interface Feature {
  name: string;
  /** What each interface's answer must hold. */
  gives: RegExp;
  /** An input that is a function is for work that can be done only once, and is made anew for each interface. */
  tool?: [name: string, input: Input | (() => Promise<Input>)];
  command?: string[];
  route?: string;
  page?: [path: string, selector: string];
}

interface Timed {
  ms: number;
  bytes: number;
  requests: number;
  calls: number;
  rows: number;
}

type Results = Map<string, Partial<Record<Way, Timed>>>;

async function repliesTo({ stack, pull }: Scene, random: Random): Promise<Input> {
  const comments = await stack.alice.rest<{ id: number }[]>(
    `GET /repos/${pull.repo}/pulls/${pull.number}/comments?per_page=100`,
  );
  const threads = comments.filter((comment) => !("in_reply_to_id" in comment)).slice(0, MOST_REPLIES);

  // GitHub takes only so many posts in a minute.
  await stack.advance(MINUTE);
  return { action: "reply", ...pull.ref, replies: threads.map(({ id }) => ({ thread: id, body: prose(random, 12) })) };
}

function featuresOf(scene: Scene, backlog: Backlog, { each }: BacklogSize, random: Random): Feature[] {
  const { queued, stacked } = backlog;
  const statusOf = ({ repo, number, ref }: Pull): Partial<Feature> => ({
    tool: ["pr_status", ref],
    route: `/api/dashboard/pulls/${repo}/${number}`,
    page: [`/pull/${repo}/${number}`, ".pull"],
  });
  const listOf = (noun: string): RegExp => new RegExp(`(${noun}.*?){${Math.min(each, 25)}}`, "s");

  return [
    { name: "`pr_brief`", tool: ["pr_brief", scene.pull.ref], gives: /AssertionError/ },
    {
      name: "`pr_list`",
      tool: ["pr_list", {}],
      route: "/api/dashboard",
      page: [`/?repo=${queued.repo}`, ".row-title"],
      gives: /repo-\d/,
    },
    { name: "A queued pull request", ...statusOf(queued), gives: /queue/i },
    { name: "The top of a stack", ...statusOf(stacked), gives: /stack/i },
    {
      name: "The queue",
      command: ["queue"],
      route: "/api/queues",
      page: ["/queue", ".member-title[data-row]"],
      gives: listOf("alice"),
    },
    { name: "Jobs", route: "/api/jobs", page: ["/jobs", ".job-title"], gives: listOf("bob") },
    { name: "Needs you", command: ["inbox"], route: "/api/inbox", page: ["/inbox", ".need"], gives: listOf("review") },
    { name: "Flaky checks", route: "/api/dashboard/flakes", page: ["/activity", ".flake-cost"], gives: /flaky\d/ },
    {
      name: "Upgrades",
      command: ["upgrades"],
      route: "/api/upgrades",
      page: ["/upgrades", ".pull-link"],
      gives: listOf("test"),
    },
    { name: "`pullwire init`", command: ["init", "--print"], gives: /autoMerge/ },
    { name: "`/pullwire.tgz`", route: "/pullwire.tgz", gives: /.{100000}/s },
    {
      name: "Answering threads in one call",
      tool: ["pr_monitor", () => repliesTo(scene, random)],
      gives: /"status": ?"replied"/,
    },
    {
      name: "Judging an upgrade, unprepared",
      tool: ["pr_approve_dep_upgrade", async () => (await backlog.openUpgrade()).ref],
      gives: /"status": ?"proposed"/,
    },
  ];
}

/** From the start of the navigation to the frame after what `selector` finds is in the page. */
async function load(page: Page, path: string, selector: string): Promise<Answer> {
  await page.goto(path, { waitUntil: "commit" });

  return page.evaluate(`(async () => {
    while (!document.querySelector(${JSON.stringify(selector)})) {
      if (performance.now() > 30000) throw new Error(document.body.innerText);
      await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
    return { ms: performance.now(), text: document.querySelector("main").innerText };
  })()`);
}

function get({ agent, env }: Place, route: string): Promise<Answer> {
  const headers = { authorization: `Bearer ${agent.token}` };

  return answerOf(async () => {
    const response = await fetch(env.PULLWIRE_URL + route, { headers });

    // One character for each byte, since the answer may be an archive.
    return Buffer.from(await response.arrayBuffer()).toString("latin1");
  });
}

/** The median time, and the means of what was used. */
async function tally(stack: Stack, times: number, ask: () => Promise<Answer>): Promise<Timed> {
  await stack.clearRequests();
  const before = await stack.usage();
  const answers = await repeat(times, ask);
  const after = await stack.usage();

  return {
    ms: median(answers.map(({ ms }) => ms)),
    bytes: median(answers.map(({ text }) => text.length)),
    requests: Math.round(stack.sandbox.traffic().length / times),
    calls: Math.round((callsOf(after) - callsOf(before)) / times),
    rows: Math.round((after.rowsWritten - before.rowsWritten) / times),
  };
}

async function timeFeatures(stack: Stack, random: Random, size: Size & BacklogSize): Promise<Results> {
  await using cleanup = new AsyncDisposableStack();
  const scene = await createScene(stack, random, size);
  const backlog = await createBacklog(stack, random, size);

  const place = await placeOf(stack, "alice", await checkOut(scene, cleanup), cleanup);
  const tab = await signedInPage(cleanup.use(await launchBrowser()), stack, "alice", { path: "/health" });
  const clients: [Way, Call][] = [
    ["MCP", await remote(place)],
    ["Bridge", await bridge(place)],
    ["Pi", await pi(place)],
    ["CLI", await cli(place)],
  ];
  const results: Results = new Map();

  for (const { name, gives, tool, command: args, route, page } of featuresOf(scene, backlog, size, random)) {
    const row: Partial<Record<Way, Timed>> = {};
    const time = async (way: Way, ask: () => Promise<Answer>, isRepeatable = true): Promise<void> => {
      const checked = async (): Promise<Answer> => expected(`${name} through ${way}`, await ask(), gives);
      if (isRepeatable) await checked();
      row[way] = await tally(stack, isRepeatable ? SAMPLES[way] : 1, checked);
    };

    await stack.settle();
    if (tool) {
      const [toolName, given] = tool;

      for (const [way, call] of clients) {
        const input = typeof given === "function" ? await given() : given;
        await time(way, () => call({ tool: toolName, input, gives }), input === given);
      }
    }
    if (route) await time("HTTP", () => get(place, route));
    if (args) await time("CLI", () => command(place, ...args));
    if (page) await time("Page", () => load(tab, ...page));

    // An open page would ask for itself, and be counted with what follows.
    await tab.goto("about:blank");
    results.set(name, row);
  }

  return results;
}

export const features: Suite = async (random) => {
  const bySize: Results[] = [];
  for (const size of SIZES)
    await withStack({ bindings: unhindered, realTimers: false }, async (stack) => {
      bySize.push(await timeFeatures(stack, random, size));
    });

  const rows = [...(bySize[0]?.keys() ?? [])].map((name) => {
    const pair = (way: Way, show: (timed: Timed) => string): string =>
      bySize
        .flatMap((results) => results.get(name)?.[way] ?? [])
        .map(show)
        .join(" / ");
    const counts = (["bytes", "requests", "calls", "rows"] as const).map((key) => {
      const show = (timed: Timed): string => timed[key].toLocaleString("en-US");
      return pair("MCP", show) || pair("HTTP", show);
    });

    return [name, ...WAYS.map((way) => pair(way, ({ ms }) => duration(ms))), ...counts];
  });

  printTable(
    "Features, with no delay at GitHub: small / large. Counts are for one call through MCP, or else HTTP",
    ["Feature", ...WAYS, "Characters", "Requests to GitHub", "Object calls", "Rows written"],
    rows,
  );
};
