import { RpcTarget } from "cloudflare:workers";
import { sweepInterval } from "../../core/config.ts";
import { log } from "../../core/log.ts";
import { Problem } from "../../core/problem.ts";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { HOUR, MINUTE } from "../../core/time.ts";
import type { GitHub } from "../../github/client.ts";
import {
  BATCH,
  type Listed,
  listOpenPulls,
  RECENT,
  type Swept,
  type SweptPull,
  type SweptRepo,
  sweep,
} from "../../github/sweep.ts";
import { pullRequestOf } from "../env.ts";
import type { QueuedHint } from "../hints.ts";
import type { Outbox } from "../outbox.ts";
import type { Covered } from "./schema.ts";
import type { Services } from "./services.ts";

/** The sweep slows down rather than take more than this share of the hour's points. */
const BUDGET_SHARE = 0.4;

/** How long smaller queries are kept to before ones of twice the size are tried. */
const REGROW_AFTER = 30 * MINUTE;

export const LOAD = "load";

const UNREACHABLE = "GitHub could not be reached by the last sweeps.";
const CHECK_BASE: QueuedHint["hint"] = { urgency: "on-demand", sign: { kind: "base" } };
const UNINDEXED: QueuedHint["hint"] = { urgency: "now", sign: { kind: "state", state: "open" }, unindexed: true };

/** Compares GitHub with the index in batches, and wakes what differs. It finds lost webhooks, and stands in for them. */
export class Sweep extends RpcTarget {
  readonly #services: Services;
  readonly #github: GitHub;
  readonly #invalidations: Outbox<PullRef & { isOver?: boolean }>;
  readonly #loads = new Map<number, Promise<number[]>>();

  constructor(services: Services) {
    super();
    const { env, state, scheduler, budget, coverage, tokens } = services;
    this.#services = services;
    this.#github = tokens.connect();
    this.#invalidations = state.invalidations(({ isOver, ...pull }) => {
      const object = pullRequestOf(env, pull);
      return isOver ? object.revalidate(UNREACHABLE) : object.invalidate(UNREACHABLE, budget.pausedUntil("graphql"));
    });

    scheduler.add({ name: "sweep", dueAt: () => this.#dueAt(), run: () => this.#run() });
    scheduler.addEach({
      name: LOAD,
      due: () => coverage.all().flatMap(({ repo: { id } }) => (state.loaded.get(String(id)) ? [] : [[String(id), 0]])),
      run: async (id) => {
        const covered = state.covered.get(id);
        if (covered && !state.loaded.get(id)) await this.load(covered.repo);
      },
    });
  }

  /** Lists a repository's open pull requests, and has those read that the index lacks. Gives their numbers. */
  async load(repo: RepoRef): Promise<number[]> {
    if (!(await this.#services.coverage.covers(repo)))
      throw new Problem("not-found", `Pullwire is not installed on ${repo.name}.`);

    const loading = this.#loads.get(repo.id) ?? this.#list(repo).finally(() => this.#loads.delete(repo.id));
    this.#loads.set(repo.id, loading);
    return loading;
  }

  async #list(repo: RepoRef): Promise<number[]> {
    const { coverage, state } = this.#services;
    const open = (await listOpenPulls(this.#github, repo)).filter(({ open }) => open);
    state.sendHints(this.#unseen(repo, open));

    if (coverage.get(repo)) state.loaded.set(String(repo.id), true);
    return open.map(({ number }) => number);
  }

  #dueAt(): number | undefined {
    const { coverage, env, state } = this.#services;
    const [first] = coverage.all();

    return first && (state.nextSweep.get().at ?? first.since + sweepInterval(env));
  }

  async #run(): Promise<void> {
    const { budget, coverage, env, index, state } = this.#services;
    const startedAt = Date.now();

    const unwatched = budget.spareFrom() > startedAt ? [] : index.rows().filter(({ attended }) => !attended);
    const turn = state.nextSweep.get().turn < unwatched.length ? state.nextSweep.get().turn : 0;
    const rows = [...index.rows().filter(({ attended }) => attended), ...unwatched.slice(turn, turn + BATCH)];
    const repos = coverage.all();

    // A sweep that fails is not repeated before its time: the next one covers it.
    state.nextSweep.set({ at: startedAt + sweepInterval(env), turn: turn + BATCH });

    const results: Swept[] = [];
    for (let from = 0; from < Math.max(rows.length, repos.length); from += BATCH)
      results.push(await this.#sweep(rows.slice(from, from + BATCH), repos.slice(from, from + BATCH)));

    this.#noteMissed(new Map(results.flatMap(({ missed }) => [...missed])), rows, repos);
    this.#resize(results, Math.max(rows.length, repos.length));

    // An interval set in SWEEP_SECONDS stands for as long as there are points to spare.
    const cost = results.reduce((sum, swept) => sum + swept.cost, 0);
    const affordable = (cost * HOUR) / (BUDGET_SHARE * (budget.of("graphql")?.limit ?? Infinity));
    const slowDown = affordable > sweepInterval(env) && (!env.SWEEP_SECONDS || budget.spareFrom() > startedAt);
    if (slowDown) state.nextSweep.set({ ...state.nextSweep.get(), at: startedAt + affordable });
  }

  /** One sweep halves the size once at most, so that a bad moment of GitHub's does not multiply the requests. */
  #resize(results: Swept[], total: number): void {
    const { state } = this.#services;
    const { size, since } = state.querySize.get();
    const now = Date.now();

    if (results.some(({ halved }) => halved)) {
      state.querySize.set({ size: Math.ceil(Math.min(size, total) / 2), since: now });
    } else if (size < BATCH && now > since + REGROW_AFTER) {
      state.querySize.set({ size: Math.min(2 * size, BATCH), since: now });
    }
  }

  /** In an outage no webhook comes either, so only the sweep can tell that snapshots are growing old. */
  #noteMissed(missed: Swept["missed"], asked: Row[], repos: Covered[]): void {
    const { outages, state } = this.#services;
    const rows = asked.filter(({ nodeId }) => missed.has(nodeId));
    if (missed.size > 0) log("sweep-failed", { missed: missed.size, error: [...missed.values()][0] });

    const subjects = [...rows, ...repos.map(({ repo }) => ({ repo, nodeId: repo.nodeId }))];
    const errors = subjects.flatMap(({ repo, nodeId }): [number, string][] => {
      const error = missed.get(nodeId);
      return error ? [[repo.id, error]] : [];
    });
    outages.noteSweep(new Map(errors));

    state.sweepFailures.set(rows.length > 0 ? state.sweepFailures.get() + 1 : 0);
    if (state.sweepFailures.get() < 2) return;

    const trusted = rows.filter(({ attended, stale }) => attended && !stale);
    this.#invalidate(trusted, false);
  }

  #invalidate(rows: Row[], isOver: boolean): void {
    this.#invalidations.sendAll(
      rows.map(({ repo, number }) => ({ lane: pullKey({ repo, number }), message: { repo, number, isOver } })),
    );
  }

  async #sweep(rows: Row[], repos: Covered[]): Promise<Swept> {
    const { state, index } = this.#services;
    const pullIds = rows.map(({ nodeId }) => nodeId);
    const repoIds = repos.map(({ repo }) => repo.nodeId);
    const swept = await sweep(this.#github, pullIds, repoIds, state.querySize.get().size);

    const answered = ({ nodeId }: { nodeId: string }): boolean => !swept.missed.has(nodeId);
    const hints: QueuedHint[] = [];
    const recovered: Row[] = [];

    for (const asked of rows) {
      const row = answered(asked) ? index.get(asked) : undefined;
      const hint = row && hintFor(row, swept.pulls.get(asked.nodeId));

      if (hint) hints.push({ pull: { repo: asked.repo, number: asked.number }, hint });
      if (row?.stale === UNREACHABLE && hint?.urgency !== "now") recovered.push(row);
    }

    const unseen = repos.flatMap(({ repo }) =>
      answered(repo) ? this.#compare(repo, swept.repos.get(repo.nodeId)) : [],
    );

    state.sendHints([...hints, ...unseen.filter(({ pull }) => !rows.some((row) => pullKey(row) === pullKey(pull)))]);
    this.#compareBases(rows, swept);
    this.#invalidate(recovered, true);
    if (hints.length > 0) log("sweep", { swept: rows.length, woken: hints.length });
    return swept;
  }

  /** A failing pull request says whether its base fails too, so it asks again when that may have changed. */
  #compareBases(asked: Row[], swept: Swept): void {
    const { index, state } = this.#services;
    const changed = new Set<string>();

    for (const row of asked) {
      const failed = swept.pulls.get(row.nodeId)?.failedOnBase;
      if (failed === undefined || failed === state.failedOnBases.get(baseKey(row))) continue;

      state.failedOnBases.set(baseKey(row), failed);
      changed.add(baseKey(row));
    }
    if (changed.size === 0) return;

    const onBases = Map.groupBy(index.rows(), baseKey);
    for (const key of state.failedOnBases.all().keys()) if (!onBases.has(key)) state.failedOnBases.delete(key);

    const failing = [...changed].flatMap((key) => onBases.get(key) ?? []).filter(({ ci }) => ci === "failing");
    state.sendHints(failing.map(({ repo, number }) => ({ pull: { repo, number }, hint: CHECK_BASE })));
  }

  #compare(known: RepoRef, found: SweptRepo | undefined): QueuedHint[] {
    const { coverage, state } = this.#services;
    const covered = coverage.get(known);
    if (!covered) return [];

    // It was deleted, removed or transferred, and that webhook was lost.
    if (found?.repo.ownerId !== known.ownerId) {
      coverage.recheck(known);
      return [];
    }

    const { repo, defaultBranch, defaultSha, recent } = found;
    const unseen = this.#unseen(repo, recent);

    // When even the least recent has changed, there may be more behind it.
    const overflow = recent.length === RECENT && unseen.some(({ pull }) => pull.number === recent.at(-1)?.number);
    if (overflow) state.loaded.delete(String(repo.id));
    coverage.update(repo, { repo, defaultSha });

    if (repo.name !== known.name) coverage.notify([{ kind: "changed", repo }]);
    if (defaultBranch && defaultSha && defaultSha !== covered.defaultSha) {
      coverage.notify([{ kind: "pushed", repo, branch: defaultBranch, sha: defaultSha }]);
    }

    return unseen;
  }

  #unseen(repo: RepoRef, listed: Listed[]): QueuedHint[] {
    return listed.flatMap<QueuedHint>(({ number, updatedAt, open }) => {
      const pull = { repo, number };
      const row = this.#services.index.get(pull);
      if (!row) return open ? { pull, hint: UNINDEXED } : [];

      return !open || updatedAt > row.updatedAt ? { pull, hint: { urgency: "now" } } : [];
    });
  }
}

function baseKey({ repo, baseRef }: Row): string {
  return `${repo.id} ${baseRef}`;
}

/** Where only mergeability differs, the repository's check takes the place of a read, if the row takes part in it. */
function hintFor(row: Row, found: SweptPull | undefined): QueuedHint["hint"] | undefined {
  const progressed = row.progress !== undefined && found?.progress !== row.progress;
  if (found?.fingerprint !== row.fingerprint || progressed) return { urgency: "now" };

  // It has a hint that no read is planned for, and only a read can let it be ready.
  if (row.blockers.some(({ code }) => code === "unconfirmed")) return { urgency: "now" };
  if (found.mergeable === "unknown" || found.mergeable === row.mergeable) return undefined;

  const isChecked = row.attended || row.mergeable === "unknown";
  return isChecked ? CHECK_BASE : { urgency: "now" };
}
