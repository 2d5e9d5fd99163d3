import { join } from "node:path";
import { Budgets } from "../budget.ts";
import { found } from "../errors.ts";
import { Faults } from "../faults.ts";
import { Git } from "../git/git.ts";
import { SecondaryLimits } from "../secondary-limits.ts";
import type { Trip } from "../traffic.ts";
import { Courier } from "../webhooks/courier.ts";
import { Journal, type Row } from "./journal.ts";
import type * as R from "./records.ts";
import { Table } from "./table.ts";

export const commitKey = ({ repoId, sha }: { repoId: number; sha: string }): string => `${repoId}:${sha}`;
export const fullName = (repo: { owner: string; name: string }): string => `${repo.owner}/${repo.name}`;
export const timestamp = (ms: number): string => `${new Date(ms).toISOString().slice(0, 19)}Z`;

function openTables(journal: Journal) {
  const table = <T extends Row>(name: string, keyOf: (row: Readonly<Omit<T, "id">>) => string | number) =>
    new Table<Omit<T, "id">>(journal, name, keyOf);

  return {
    settings: table<R.Settings>("settings", () => ""),
    accounts: table<R.Account>("accounts", (row) => row.login.toLowerCase()),
    teams: table<R.Team>("teams", (row) => row.org),
    apps: table<R.App>("apps", (row) => row.slug),
    installations: table<R.Installation>("installations", (row) => row.account),
    tokens: table<R.Token>("tokens", (row) => row.secret),
    codes: table<R.Code>("codes", (row) => row.secret),
    hooks: table<R.Hook>("hooks", (row) => row.scope),
    repos: table<R.Repo>("repos", (row) => fullName(row).toLowerCase()),
    signatures: table<Row & { sha: string }>("signatures", (row) => row.sha),
    activity: table<R.Activity>("activity", (row) => row.repoId),
    labels: table<R.Label>("labels", (row) => row.repoId),
    milestones: table<R.Milestone>("milestones", (row) => row.repoId),
    issues: new Table<R.IssueFields>(journal, "issues", (row) => row.repoId),
    comments: table<R.Comment>("comments", (row) => row.issueId),
    reactions: table<R.Reaction>("reactions", (row) => row.subjectId),
    reviews: table<R.Review>("reviews", (row) => row.pullId),
    reviewComments: table<R.ReviewComment>("reviewComments", (row) => row.pullId),
    timeline: table<R.TimelineItem>("timeline", (row) => row.issueId),
    statuses: table<R.Status>("statuses", commitKey),
    suites: table<R.CheckSuite>("suites", commitKey),
    checks: table<R.CheckRun>("checks", (row) => row.suiteId),
    workflows: table<R.Workflow>("workflows", (row) => row.repoId),
    runs: table<R.WorkflowRun>("runs", (row) => row.suiteId),
    rulesets: table<R.Ruleset>("rulesets", (row) => row.repoId),
    protections: table<R.BranchProtection>("protections", (row) => row.repoId),
    queue: table<R.QueueEntry>("queue", (row) => row.repoId),
    stacks: table<R.Stack>("stacks", (row) => row.repoId),
    asyncMerges: table<R.AsyncMerge>("asyncMerges", (row) => row.pullId),
    alerts: table<R.Alert>("alerts", (row) => row.repoId),
  };
}

/** Everything that this GitHub knows. */
export class World {
  readonly url: string;
  readonly dir: string;
  readonly db: ReturnType<typeof openTables>;
  readonly budgets = new Budgets();
  readonly secondaryLimits = new SecondaryLimits();
  readonly trips: Trip[] = [];
  readonly faults = new Faults();
  readonly courier = new Courier(this.faults);
  /** The last test merge of each pull request, by its id. */
  readonly testMerges = new Map<number, { of: string; clean?: boolean }>();
  readonly #journal: Journal;
  readonly #gits = new Map<number, Git>();
  readonly #background = new Set<Promise<void>>();

  constructor(url: string, dir: string) {
    this.url = url;
    this.dir = dir;
    this.#journal = new Journal(join(dir, "journal.jsonl"));
    this.db = openTables(this.#journal);
  }

  now(): number {
    return Date.now() + (this.db.settings.all()[0]?.clockOffsetMs ?? 0);
  }

  stamp(): string {
    return timestamp(this.now());
  }

  dated(): { createdAt: string; updatedAt: string } {
    const now = this.stamp();
    return { createdAt: now, updatedAt: now };
  }

  account(login: string): R.Account {
    return found(this.db.accounts.of(login.toLowerCase())[0]);
  }

  /** Finds a repository by its present name, or by one that it had. */
  findRepo(name: string): R.Repo | undefined {
    const key = name.toLowerCase();
    return this.db.repos.of(key)[0] ?? this.db.repos.all().find((repo) => repo.formerNames.includes(key));
  }

  repoOf(row: { repoId: number }): R.Repo {
    return this.db.repos.need(row.repoId);
  }

  git(repoId: number): Git {
    const git = this.#gits.get(repoId) ?? new Git(join(this.dir, "repos", `${repoId}.git`));
    this.#gits.set(repoId, git);
    return git;
  }

  /** Work that GitHub does after it has answered. */
  later(work: () => Promise<void>): void {
    const task = work()
      .catch((error: unknown) => console.error("sandbox:", error))
      .finally(() => this.#background.delete(task));
    this.#background.add(task);
  }

  async idle(): Promise<void> {
    do {
      await Promise.all(this.#background);
      await this.courier.idle();
    } while (this.#background.size > 0);
  }

  async close(): Promise<void> {
    this.courier.stop();
    await this.idle();
    this.#journal.close();
  }
}
