import type { Pull } from "../sandbox/demo/pull.ts";
import type { Random } from "../test/support/random.ts";
import type { Repo } from "../test/support/repo.ts";
import type { Stack } from "../test/support/stack.ts";
import { manifestWith, openUpgrade } from "../test/support/upgrade.ts";
import { FAILING_LOG, playRun, stamped, WORKFLOW } from "../test/toolsets/toolsets.ts";
import { repeat, rest } from "./measure.ts";

export interface Size {
  files: number;
  checks: number;
  threads: number;
  logBytes: number;
}

export const SMALL: Size = { files: 3, checks: 3, threads: 1, logBytes: 0 };
export const LARGE: Size = { files: 3000, checks: 300, threads: 500, logBytes: 100_000_000 };

/** A branch with a commit of its own, and no pull request yet. */
export const UNPROPOSED = "unproposed";

/** One repository with something for every tool to work on. */
export interface Scene {
  stack: Stack;
  repo: Repo;
  /** alice's, of the given size, with a failing build. */
  pull: Pull;
  path: string;
  /** The first comment of one of its threads, which a bot began. */
  thread: number;
  trivial: Pull;
  upgrade: Pull;
  issue: number;
  failedRun: number;
  queuedRun: number;
}

const WORDS = [
  "cart",
  "total",
  "order",
  "price",
  "user",
  "token",
  "cache",
  "retry",
  "queue",
  "route",
  "shape",
  "limit",
];

export function prose(random: Random, words: number): string {
  return Array.from({ length: words }, () => random.pick(WORDS)).join(" ");
}

function source(random: Random): string {
  const line = (_: unknown, index: number): string =>
    `export const ${random.pick(WORDS)}${index} = "${prose(random, 4)}";\n`;

  return Array.from({ length: 3 + random.below(30) }, line).join("");
}

function* longLog(random: Random, bytes: number): Generator<string> {
  const chunk = stamped(Array.from({ length: 1000 }, () => prose(random, 12)));

  for (let written = 0; written < bytes; written += chunk.length) yield chunk;
  yield FAILING_LOG;
}

export async function createScene(stack: Stack, random: Random, size: Size): Promise<Scene> {
  const policy = { ciGraceSeconds: 0, reviewers: ["bob"] };
  const base = {
    "package.json": manifestWith("4.17.20"),
    ".github/workflows/ci.yml": WORKFLOW,
    "AGENTS.md": prose(random, 200),
  };
  const repo = await stack.createRepo({ policy, files: base });
  const api = `/repos/${repo.name}`;

  const paths = Array.from({ length: size.files }, (_, index) => `src/${random.pick(WORDS)}/${index}.ts`).sort();
  const pull = await repo.openPull({ files: Object.fromEntries(paths.map((path) => [path, source(random)])) });
  await repeat(size.checks - 1, (index) => pull.check(`${random.pick(WORDS)} ${index}`, "success"));

  const remark = (path: string): { path: string; line: number; body: string } => ({
    path,
    line: 1,
    body: prose(random, 40),
  });
  const [path = ""] = paths;
  const linter = pull.as(stack.actor("ci[bot]"));
  const { id: thread } = await linter.thread(remark(path));
  if (size.threads > 1)
    await linter.review(
      "COMMENT",
      "Remarks",
      Array.from({ length: size.threads - 1 }, () => remark(random.pick(paths))),
    );

  const place = { repo: repo.name, sha: pull.headSha, branch: pull.branch };
  const { run: failedRun } = await playRun(stack, place, {
    conclusion: "failure",
    log: longLog(random, size.logBytes),
  });
  const queuedRun = stack.sandbox.startRun({ repo: repo.name, sha: "main", workflow: "CI", event: "push" });

  const trivial = await repo.openPull({ files: { "docs/guide.md": prose(random, 50) } });
  await trivial.check("test", "success");
  await stack.alice.branch(UNPROPOSED, repo.name).createFrom("main", { "src/new.ts": source(random) }, "Add a file");
  const upgrade = await openUpgrade(stack, repo, "4.17.21");
  const { number: issue } = await stack.bob.rest<{ number: number }>(`POST ${api}/issues`, {
    title: prose(random, 4),
    body: prose(random, 80),
  });

  await rest(stack);
  return { stack, repo, pull, path, thread, trivial, upgrade, issue, failedRun, queuedRun };
}
