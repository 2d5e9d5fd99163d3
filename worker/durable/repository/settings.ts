import { RpcTarget } from "cloudflare:workers";
import type { BranchRules, Context, Settings } from "../../core/context.ts";
import { log } from "../../core/log.ts";
import { defaultPolicy, parsePolicy } from "../../core/policy.ts";
import { isProblem, unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { MINUTE } from "../../core/time.ts";
import { readBranchRules } from "../../github/branch-rules.ts";
import { readSettings } from "../../github/settings.ts";
import type { ObjectContext } from "../base-object.ts";
import { Cache } from "../cache.ts";
import { type Env, githubAsApp, installationOf, reserveQuery } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Cell } from "../store.ts";
import type { Routes } from "./routes.ts";

/** Webhooks tell of changes. This bounds how long a lost one goes unnoticed. */
const LIFE = 15 * MINUTE;
const KEY = "settings";

/** Stands in for rules that have never been read. Nothing is ready, or merged, under them. */
const UNKNOWN_RULES: BranchRules = {
  protected: false,
  requiredChecks: [],
  upToDate: false,
  approvals: 0,
  codeOwnerReview: false,
  resolvedThreads: false,
  linearHistory: false,
  signedCommits: false,
  unsupported: [],
  unreadable: true,
  postponed: true,
};

interface Outdated {
  repo: RepoRef;
  count: number;
  /** When the read that only Health waits for may be made. */
  slot?: number;
}

interface Question {
  base: string;
  /** The tip of the default branch, as the caller has just seen it. */
  defaultSha?: string;
  fresh?: boolean;
}

/** The policy, the merge methods and each base branch's rules, read once for all of the repository's pull requests. */
export class RepositorySettings extends RpcTarget {
  readonly #env: Env;
  readonly #scheduler: Scheduler;
  readonly #routes: Routes;
  readonly #settings: Cache<Settings>;
  readonly #rules: Cache<BranchRules>;
  readonly #outdated: Cell<Outdated | undefined>;
  readonly #errors: Outbox<{ repo: RepoRef; error?: string }>;
  readonly #postponedRules: Outbox<{ repo: RepoRef; base: string; wereKnown: boolean }>;

  constructor(objectContext: ObjectContext, routes: Routes) {
    super();
    const { env, store, scheduler } = objectContext;
    this.#env = env;
    this.#scheduler = scheduler;
    this.#routes = routes;
    this.#settings = new Cache(store, "settings", { life: () => LIFE, size: 1 });
    this.#rules = new Cache(store, "rules", { life: () => LIFE, size: 100 });
    this.#outdated = store.cell("settings-outdated", undefined);
    this.#errors = new Outbox(objectContext, "policy errors", ({ repo, error }) =>
      installationOf(env, repo).coverage.notePolicy(repo, error),
    );
    this.#postponedRules = new Outbox(objectContext, "postponed rules", async ({ repo, base, wereKnown }) => {
      await this.#rules.get(base, () => this.#readRules(repo, base));
      if (!wereKnown) this.#routes.hintBase(repo, base, { urgency: "soon" });
    });

    scheduler.add({
      name: "settings",
      dueAt: () => this.#outdated.get() && (this.#outdated.get()?.slot ?? 0),
      run: () => this.#catchUp(),
    });
  }

  async context(repo: RepoRef, { base, defaultSha, fresh }: Question): Promise<Context> {
    const [settings, rules] = await Promise.all([
      this.get(repo, { defaultSha, fresh }),
      fresh ? this.#rules.read(base, () => this.#readRules(repo, base)) : this.#rulesOrLastKnown(repo, base),
    ]);

    return { ...settings, rules };
  }

  get(repo: RepoRef, { defaultSha, fresh }: Omit<Question, "base"> = {}): Promise<Settings> {
    const read = (): Promise<Settings> => this.#read(repo);
    if (fresh) return this.#settings.read(KEY, read);

    return this.#settings.get(KEY, read, (held) => defaultSha === undefined || held.defaultSha === defaultSha);
  }

  /** Whether a push to this branch can change the policy. Before the first read, any can. */
  isDefaultBranch(branch: string): boolean {
    return (this.#settings.last(KEY)?.value.defaultBranch ?? branch) === branch;
  }

  /** The policy may have changed. It is read again at once if a pull request depends on it, or else from spare budget. */
  outdate(repo: RepoRef): void {
    const { count = 0, slot } = this.#outdated.get() ?? {};

    this.#settings.expire();
    this.#outdated.set({ repo, count: count + 1, slot: this.#routes.numbers().length === 0 ? slot : undefined });
    this.#scheduler.arm();
  }

  /** The branch rules, or the repository's name or settings, may have changed. */
  outdateAll(repo: RepoRef): void {
    this.#settings.expire();
    this.#rules.expire();
    this.#routes.hintAll(repo, { urgency: "soon" });
  }

  async #catchUp(): Promise<void> {
    const outdated = this.#outdated.get();
    if (!outdated) return;

    if (this.#routes.numbers().length === 0) {
      // The minute gathers a run of pushes into one read.
      const slot = outdated.slot
        ? await unless(["not-found"], reserveQuery(this.#env, outdated.repo, "spare"))
        : Date.now() + MINUTE;
      if (slot && this.#outdated.get()?.count === outdated.count) this.#outdated.set({ ...outdated, slot });
      if (slot) return;
    }

    await unless(["not-found"], this.get(outdated.repo));
    if (this.#outdated.get()?.count === outdated.count) this.#outdated.set(undefined);
  }

  async #read(repo: RepoRef): Promise<Settings> {
    const { policyFiles, repo: named, ...reading } = await readSettings(githubAsApp(this.#env, repo), repo);
    const previous = this.#settings.last(KEY)?.value;
    const parsed = parsePolicy(policyFiles);

    const settings: Settings =
      "policy" in parsed
        ? { ...reading, policy: parsed.policy }
        : { ...reading, policy: previous?.policy ?? defaultPolicy, policyError: parsed.error };

    if (settings.policyError !== previous?.policyError)
      log("policy", { repo: named.name, error: settings.policyError });
    if (settings.policyError ?? previous?.policyError)
      this.#errors.send("error", { repo: named, error: settings.policyError }, "error");
    if (previous && differ({ ...previous, defaultSha: "" }, { ...settings, defaultSha: "" }))
      this.#announce(named, settings);
    return settings;
  }

  /** Rules come over REST, and a report must not wait for that budget. A merge asks for `fresh` ones, and does wait. */
  async #rulesOrLastKnown(repo: RepoRef, base: string): Promise<BranchRules> {
    try {
      return await this.#rules.get(base, () => this.#readRules(repo, base));
    } catch (error) {
      if (!isProblem(error, "rate-limited")) throw error;

      const last = this.#rules.last(base)?.value;
      this.#postponedRules.send(base, { repo, base, wereKnown: last !== undefined }, last ? "known" : "unknown");
      return last ?? UNKNOWN_RULES;
    }
  }

  async #readRules(repo: RepoRef, base: string): Promise<BranchRules> {
    const defaultBranch = this.#settings.last(KEY)?.value.defaultBranch;
    const rules = await readBranchRules(githubAsApp(this.#env, repo), repo, base, defaultBranch);
    const previous = this.#rules.last(base)?.value;

    if (previous && differ(previous, rules)) this.#announce(repo);
    return rules;
  }

  #announce(repo: RepoRef, settings?: Settings): void {
    this.#routes.hintAll(repo, { urgency: "soon", keepsWatched: settings?.policy.labelAll });
  }
}

function differ(left: unknown, right: unknown): boolean {
  return JSON.stringify(left) !== JSON.stringify(right);
}
