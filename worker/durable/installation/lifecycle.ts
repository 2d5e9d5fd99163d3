import { RpcTarget } from "cloudflare:workers";
import { usesApp } from "../../core/config.ts";
import type { Freeze } from "../../core/context.ts";
import { log } from "../../core/log.ts";
import { Problem } from "../../core/problem.ts";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { DAY, SECOND } from "../../core/time.ts";
import {
  findRepository,
  type Installed,
  listInstallations,
  listInstalledRepos,
} from "../../github/auth/installations.ts";
import type { GitHub } from "../../github/client.ts";
import { installationOf, pullRequestOf, repositoryOf } from "../env.ts";
import type { Outbox } from "../outbox.ts";
import type { Question } from "./schema.ts";
import type { Services } from "./services.ts";

/** GitHub's API can lag its webhook. Where the two disagree, it is asked once more after this long. */
const LAG = 15 * SECOND;
/** By then a closed pull request has erased itself. */
const CLOSED_KEPT_FOR = 31 * DAY;

/** Follows the App as it is installed and removed, and repositories as they come, move and go. */
export class Lifecycle extends RpcTarget {
  readonly #services: Services;
  readonly #github: GitHub;
  readonly #moves: Outbox<PullRef>;
  readonly #erasures: Outbox<{ repo: RepoRef; number?: number }>;
  readonly #questions: Outbox<Question>;
  readonly #checking = new Set<number>();

  constructor(services: Services) {
    super();
    const { env, state, scheduler, coverage, index, tokens } = services;
    this.#services = services;
    this.#github = tokens.connect();
    this.#questions = state.questions((question) => this.#answer(question));
    this.#moves = state.moves((pull) => pullRequestOf(env, pull).hint(pull, { urgency: "now" }));

    this.#erasures = state.erasures(async ({ repo, number }) => {
      if (!coverage.get(repo)) await (number ? pullRequestOf(env, { repo, number }) : repositoryOf(env, repo)).forget();
    });

    index.listen((pull, row) => {
      if (!row) this.#noteClosed(pull);
    });

    scheduler.add({
      name: "list repositories",
      dueAt: () => (state.isListDue.get() && coverage.all().length > 0 ? 0 : undefined),
      run: () => this.#list().then(() => state.isListDue.set(false)),
    });

    coverage.onRecheck((repo) => {
      // The check itself can get an answer that asks for another.
      if (!this.#checking.has(repo.id)) this.#ask({ repo }, false, 0);
    });
  }

  hintInstallation(ownerId: number, installed: boolean): void {
    if (usesApp(this.#services.env)) this.#ask({ ownerId }, installed);
  }

  hintRepository(repo: RepoRef, ours: boolean): void {
    const { coverage } = this.#services;
    const known = coverage.get(repo);

    if (known) coverage.accessChanged(repo.id);
    if (known || ours) this.#ask({ repo }, ours);
  }

  /** Adds the installation's repositories as GitHub has them now, and gives their ids. */
  async repositories(installed: Installed): Promise<number[]> {
    this.#services.coverage.install(installed);

    return this.#list();
  }

  async #list(): Promise<number[]> {
    const { coverage } = this.#services;
    const { items, truncated } = await listInstalledRepos(this.#github);
    const ids = new Set(items.map(({ id }) => id));
    for (const repo of items) coverage.add(repo);
    for (const { repo } of coverage.all()) if (!truncated && !ids.has(repo.id)) coverage.recheck(repo);

    return [...ids];
  }

  /** The repository as it is called now, if it is this owner's and we cover it. Without an App, any owner's will do. */
  async find(repo: RepoRef, installed?: Installed): Promise<RepoRef | undefined> {
    const { coverage } = this.#services;
    if (installed) coverage.install(installed);

    const found = await findRepository(this.#github, repo);
    if (!found || (installed && found.ownerId !== installed.ownerId)) return undefined;
    return (await coverage.confirm(found)) ? found : undefined;
  }

  /** Takes over a repository that was transferred here. A freeze comes with it. */
  receive(repo: RepoRef, freeze: Freeze | undefined): void {
    const { coverage, freezes } = this.#services;
    coverage.add(repo);
    if (freeze) freezes.set(repo, { ...freeze, target: repo.name });
  }

  #ask(subject: { ownerId: number } | { repo: RepoRef }, expected: boolean, at = Date.now()): void {
    const lane = "repo" in subject ? String(subject.repo.id) : "installation";

    this.#questions.send(lane, { ...subject, expected, at }, "question");
  }

  async #answer(question: Question): Promise<void> {
    const { expected, at } = question;
    const found = await ("repo" in question
      ? this.#checkRepository(question.repo, expected)
      : this.#checkInstallation(question.ownerId));

    const retryAt = at + LAG;
    if (found !== expected && Date.now() < retryAt)
      throw new Problem("outage", "GitHub does not show the change yet.", { retryAt });
  }

  async #checkInstallation(ownerId: number): Promise<boolean> {
    const { coverage, env, state } = this.#services;
    const installed = (await listInstallations(env)).find((found) => found.ownerId === ownerId);

    // A token keeps the permissions that it was made with.
    state.tokens.expire();
    if (installed && !installed.suspended) coverage.notifyAll("changed");
    log("installation", { ownerId, state: installed?.suspended ? "suspended" : installed ? "active" : "removed" });

    if (!installed) for (const repo of coverage.held()) coverage.recheck(repo);
    else if (installed.suspended) coverage.install(installed);
    else await this.repositories(installed);
    return installed?.suspended === false;
  }

  /** Says whether the repository is still here. Nothing is deleted until GitHub has shown that it is nowhere of ours. */
  async #checkRepository(asked: RepoRef, expected: boolean): Promise<boolean> {
    const { coverage, env, freezes } = this.#services;
    const repo = coverage.get(asked)?.repo;
    if (!repo) return expected && coverage.lookUp(asked);

    this.#checking.add(repo.id);
    const found = await this.#locate(repo).finally(() => this.#checking.delete(repo.id));
    if (found?.ownerId === repo.ownerId) {
      coverage.add(found);
      return true;
    }

    if (found) await installationOf(env, found).lifecycle.receive(found, freezes.of(repo));
    this.#remove(repo, found);
    return false;
  }

  async #locate(repo: RepoRef): Promise<RepoRef | undefined> {
    const { coverage, env } = this.#services;
    if (!usesApp(env)) return this.find(repo);

    const installations = await listInstallations(env);
    const own = installations.find(({ ownerId }) => ownerId === repo.ownerId);
    const others = installations.filter((other) => other !== own && !other.suspended);
    if (own?.suspended) {
      coverage.install(own);
      return repo;
    }

    const here = own && (await this.find(repo, own));
    if (here) return here;

    // One installation's failure does not hide the repository in another, but forbids saying that it is in none.
    const looks = await Promise.allSettled(
      others.map((other) => installationOf(env, other).lifecycle.find(repo, other)),
    );
    for (const look of looks) if (look.status === "fulfilled" && look.value) return look.value;
    for (const look of looks) if (look.status === "rejected") throw look.reason;
    return undefined;
  }

  /** With `successor`, another installation of ours has it now, and its pull requests keep their monitors and claims. */
  #remove(repo: RepoRef, successor: RepoRef | undefined): void {
    const { coverage, index, state } = this.#services;
    const open = index.rows([repo.id]).map(({ number }) => number);
    const closed = state.closed<{ number: number }>("DELETE FROM closed WHERE repo_id = ? RETURNING number", repo.id);

    coverage.remove(repo);
    state.freezes.delete(String(repo.id));
    state.queues.delete(String(repo.id));
    state.activity("DELETE FROM activity WHERE repo_id = ?", repo.id);
    for (const number of open) index.put({ repo, number }, Number.MAX_SAFE_INTEGER, undefined);
    log(successor ? "repository-moved" : "repository-removed", { repo: repo.name, to: successor?.name });

    if (successor) {
      coverage.notify([{ kind: "changed", repo: successor }]);
      this.#moves.sendAll(
        open.map((number) => ({ lane: pullKey({ repo, number }), message: { repo: successor, number } })),
      );
      return;
    }

    const numbers = new Set([...open, ...closed.map(({ number }) => number), undefined]);
    this.#erasures.sendAll([...numbers].map((number) => ({ lane: `${repo.id}#${number}`, message: { repo, number } })));
  }

  /** The index holds only open pull requests, and a closed one must be found too. */
  #noteClosed({ repo, number }: PullRef): void {
    const { coverage, state } = this.#services;
    if (!coverage.get(repo)) return;

    state.closed("DELETE FROM closed WHERE repo_id = ? AND at < ?", repo.id, Date.now() - CLOSED_KEPT_FOR);
    state.closed("INSERT OR REPLACE INTO closed VALUES (?, ?, ?)", repo.id, number, Date.now());
  }
}
