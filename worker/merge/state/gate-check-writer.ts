import { showsReport } from "../../core/gate-check.ts";
import { log, messageOf } from "../../core/log.ts";
import { isProblem, wasTurnedDown } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { earliest, MINUTE, SECOND } from "../../core/time.ts";
import { githubAsApp, installationOf } from "../../durable/env.ts";
import type { Priority } from "../../durable/leases.ts";
import type { RepositoryContext } from "../../durable/repository/schema.ts";
import { findGateCheck, postGateCheck } from "../../github/gate-check.ts";
import { type CheckedCommit, isWronglyGreen, withDueTime, writeOrder } from "../rules/gate-check/commit.ts";

const AT_ONCE = 4;
/** One pass in so long is withdrawn at urgent priority, so that a hold waits behind no backlog and a freeze makes none. */
const URGENT_GAP = 5 * SECOND;
/** How long a write that GitHub has turned down, as for a missing permission, is not tried again. */
const REFUSED_FOR = 15 * MINUTE;

interface Hooks {
  beforeWriting(): Promise<void>;
  onWritten(sha: string): void;
}

/** Brings `pullwire/gate` on each commit in line with what it should say, a few commits at a time. */
export class GateCheckWriter {
  readonly #context: RepositoryContext;
  readonly #hooks: Hooks;
  readonly #underWay = new Map<string, Promise<void>>();
  #urgentFrom = 0;

  constructor(context: RepositoryContext, hooks: Hooks) {
    this.#context = context;
    this.#hooks = hooks;

    context.scheduler.add({
      name: "withdraw gate check",
      dueAt: () => this.#dueAt(isWronglyGreen, this.#urgentFrom),
      run: () => {
        this.#urgentFrom = Date.now() + URGENT_GAP;
        return this.#writeNext(1, "urgent");
      },
    });
    context.scheduler.add({
      name: "write gate checks",
      dueAt: () => this.#dueAt(() => true),
      run: () => this.#writeNext(AT_ONCE, "background"),
    });
  }

  async writeNow(sha: string): Promise<void> {
    await this.#write(sha, "urgent", await this.#prepare());
  }

  #waiting(): [string, CheckedCommit][] {
    const commits = [...this.#context.state.gateCommits.all()];

    return commits.filter(([sha, { dueAt }]) => dueAt !== undefined && !this.#underWay.has(sha));
  }

  #dueAt(matches: (commit: CheckedCommit) => boolean, notBefore = 0): number | undefined {
    const at = earliest(this.#waiting().map(([, commit]) => (matches(commit) ? commit.dueAt : undefined)));
    const { pausedUntil = 0 } = this.#context.state.gateRefusal.get() ?? {};

    return at && Math.max(at, notBefore, pausedUntil);
  }

  /** Gives the dashboard's address. */
  async #prepare(): Promise<string | undefined> {
    const { env, state } = this.#context;
    const repo = state.ref.get();
    const [origin] = await Promise.all([
      repo && installationOf(env, repo).deliveries.origin(),
      this.#hooks.beforeWriting(),
    ]);

    return origin;
  }

  /** Fails only where all do, so that one commit's trouble does not make the rest back off. */
  async #writeNext(count: number, priority: Priority): Promise<void> {
    const origin = await this.#prepare();
    const next = writeOrder(this.#waiting(), Date.now()).slice(0, count);
    const results = await Promise.allSettled(next.map(([sha]) => this.#write(sha, priority, origin)));

    const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    if (errors.length > 0 && errors.length === results.length && !wasTurnedDown(errors[0])) throw errors[0];
  }

  /** One at a time for each commit, so that an older report never lands last. */
  async #write(sha: string, priority: Priority, origin: string | undefined): Promise<void> {
    while (this.#underWay.has(sha)) await Promise.allSettled([this.#underWay.get(sha)]);

    const { state, scheduler } = this.#context;
    const [repo, commit] = [state.ref.get(), state.gateCommits.get(sha)];
    if (!repo || commit?.dueAt === undefined) return;

    const writing = this.#post(repo, sha, commit, priority, origin).finally(() => {
      this.#underWay.delete(sha);
      scheduler.arm();
    });
    this.#underWay.set(sha, writing);
    return writing;
  }

  async #post(repo: RepoRef, sha: string, commit: CheckedCommit, priority: Priority, origin?: string): Promise<void> {
    const { env, state } = this.#context;
    const github = githubAsApp(env, repo, priority);
    const url = origin && `${origin}/pull/${repo.name}/${commit.number}`;

    // Stored first, so that after a crash too the write is looked for.
    this.#change(sha, { inDoubt: true });

    try {
      const last = commit.inDoubt ? await findGateCheck(github, { repo, sha }) : commit.posted;
      const { wanted } = state.gateCommits.get(sha) ?? commit;
      const posted = showsReport(last, wanted)
        ? last
        : await postGateCheck(github, { repo, sha }, wanted, { url, last });

      this.#change(sha, { posted, postedAt: Date.now(), inDoubt: undefined });
      state.gateRefusal.set(undefined);
      this.#hooks.onWritten(sha);
    } catch (error) {
      this.#failed(repo, sha, commit, error);
      throw error;
    }
  }

  /** The commit goes to the back of the line. Where the fault is not one commit's, all of them wait. */
  #failed(repo: RepoRef, sha: string, { inDoubt }: CheckedCommit, error: unknown): void {
    const retryAt = Date.now() + REFUSED_FOR;
    const isOfCommit = isProblem(error, "refused");
    const wasNotMade = wasTurnedDown(error) || isProblem(error, "rate-limited");
    this.#change(sha, { inDoubt: wasNotMade ? inDoubt : true, dueAt: isOfCommit ? retryAt : Date.now() });
    if (!wasTurnedDown(error)) return;

    const message = messageOf(error);
    this.#context.state.gateRefusal.set({ message, pausedUntil: isOfCommit ? undefined : retryAt });
    log("gate-check-refused", { repo: repo.name, error: message });
  }

  #change(sha: string, change: Partial<CheckedCommit>): void {
    const { gateCommits } = this.#context.state;
    const commit = gateCommits.get(sha);

    if (commit) gateCommits.set(sha, withDueTime({ ...commit, ...change }, Date.now()));
  }
}
