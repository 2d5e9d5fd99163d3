import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import type { Files } from "../sandbox/demo/branch.ts";
import type { Agent } from "../test/support/agent.ts";
import type { Stack } from "../test/support/stack.ts";
import type { Reason } from "../worker/contract.ts";
import { serves } from "../worker/upgrades/rules/upgrade.ts";
import { unhindered, withStack } from "./measure.ts";
import { duration, printTable, spread } from "./report.ts";

/** A bot's commit, as the files that the gate can ask for before it, and those that it changes. */
interface Commit {
  repository: string;
  sha: string;
  title: string;
  before: Files;
  after: Files;
}

interface Outcome extends Pick<Commit, "repository" | "sha"> {
  merged: boolean;
  reasons: Reason[];
  ms: number;
}

function git(repository: string, ...args: string[]): string {
  return execFileSync("git", ["-C", repository, ...args], { encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" });
}

function pathsIn(repository: string, ...args: string[]): string[] {
  return git(repository, ...args)
    .split("\0")
    .filter(Boolean);
}

/** Leaves out merges, and a first commit, which is no change to anything. */
function latestBotCommits(repository: string, count: number): string[] {
  const filters = ["--min-parents=1", "--max-parents=1", "-i", "--author=dependabot", "--author=renovate"];

  return pathsIn(repository, "log", "-z", `--max-count=${count}`, "--format=%H", ...filters);
}

function readCommit(repository: string, sha: string): Commit {
  const changed = pathsIn(repository, "diff", "-z", "--name-only", "--no-renames", `${sha}^`, sha);
  const [earlier = [], later = []] = [`${sha}^`, sha].map((at) =>
    pathsIn(repository, "ls-tree", "-rz", "--name-only", at),
  );
  const needed = earlier.filter((path) => changed.some((other) => other === path || serves(other, path)));

  // A submodule, or a file that a partial clone lacks, is replayed as the id of its object.
  const textOf = (at: string, path: string): string => {
    try {
      return git(repository, "cat-file", "blob", `${at}:${path}`);
    } catch {
      return git(repository, "rev-parse", `${at}:${path}`);
    }
  };

  return {
    repository,
    sha,
    title: git(repository, "show", "-s", "--format=%s", sha).trim(),
    before: Object.fromEntries(needed.map((path) => [path, textOf(`${sha}^`, path)])),
    after: Object.fromEntries(changed.map((path) => [path, later.includes(path) ? textOf(sha, path) : null])),
  };
}

/** Each commit gets a repository of its own, and a pull request by Dependabot whose CI has passed. */
async function replay(stack: Stack, agent: Agent, { repository, sha, title, before, after }: Commit): Promise<Outcome> {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, upgrades: { actions: true } }, files: before });
  const pull = await repo.openPull({ by: stack.actor("dependabot[bot]"), title, files: after });
  await pull.check("test", "success");
  await stack.settle();

  const start = performance.now();
  const input = { ...pull.ref, autonomy: "auto" };
  const { reasons } = await agent.call<{ reasons: Reason[] }>("pr_approve_dep_upgrade", input);
  const ms = performance.now() - start;

  const { merged } = await stack.alice.rest<{ merged: boolean }>(`GET /repos/${repo.name}/pulls/${pull.number}`);
  return { repository, sha, merged, reasons, ms };
}

function shareOf(outcomes: Outcome[]): [number, number, string] {
  const merged = outcomes.filter((outcome) => outcome.merged).length;

  return [outcomes.length, merged, `${Math.round((100 * merged) / outcomes.length)}%`];
}

function report(outcomes: Outcome[]): void {
  const refused = outcomes.filter(({ merged }) => !merged);
  const byCode = Map.groupBy(
    refused.flatMap(({ reasons }) => [...new Set(reasons.map(({ code }) => code))]),
    (code) => code,
  );
  const byRepository = Map.groupBy(outcomes, ({ repository }) => repository);

  printTable(
    "Commits",
    ["Repository", "Commit", "Outcome", "Time"],
    outcomes.map(({ repository, sha, merged, reasons, ms }) => {
      const refusal = reasons.slice(0, 3).map(({ code, detail }) => `\`${code}\` ${detail.replaceAll("|", "\\|")}`);
      return [repository, sha.slice(0, 7), merged ? "merged" : refusal.join("; "), duration(ms)];
    }),
  );
  printTable(
    "Reasons",
    ["Code", "Commits"],
    [...byCode].sort(([, left], [, right]) => right.length - left.length).map(([code, { length }]) => [code, length]),
  );
  printTable(
    "Share merged",
    ["Repository", "Commits", "Merged", "Share"],
    [...[...byRepository].map(([repository, own]) => [repository, ...shareOf(own)]), ["All", ...shareOf(outcomes)]],
  );
  console.log(`\nThe call took ${spread(outcomes.map(({ ms }) => ms))} (p50 / p95).`);
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");

  return Number(text);
}

const program = new Command("npm run bench:upgrades --")
  .description("Replays the latest commits of Dependabot and Renovate through Pullwire, and prints what it merges.")
  .argument("<path...>", "git repositories, bare or not")
  .option("--commits <number>", "how many of each", positive, 15)
  .parse();

const planned = program.args.flatMap((path) => {
  // npm runs a script in the package's folder, and says where it was called from.
  const repository = resolve(process.env.INIT_CWD ?? "", path);
  try {
    return latestBotCommits(repository, program.opts().commits).map((sha) => ({ path, repository, sha }));
  } catch {
    return program.error(`${path} is not a git repository with commits.`);
  }
});
if (planned.length === 0) program.error("Neither Dependabot nor Renovate has a commit there.");

await import("../scripts/build.ts");
await withStack({ bindings: unhindered }, async (stack) => {
  const agent = await stack.agent("alice");
  const outcomes: Outcome[] = [];

  for (const { path, repository, sha } of planned) {
    outcomes.push({ ...(await replay(stack, agent, readCommit(repository, sha))), repository: path });

    // GitHub takes only so many reviews and merges from one person in a minute and an hour.
    await stack.moveClocks(20_000);
  }
  report(outcomes);
});
