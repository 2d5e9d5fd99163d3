import { RpcTarget } from "cloudflare:workers";
import { permits } from "../../core/agent.ts";
import { usesApp } from "../../core/config.ts";
import type { RepoRef } from "../../core/reference.ts";
import { DAY } from "../../core/time.ts";
import { findInstallation } from "../../github/app.ts";
import { withToken } from "../../github/client.ts";
import { readAccess } from "../../github/repositories.ts";
import { accountOf, repositoryOf } from "../env.ts";
import type { Outbox } from "../outbox.ts";
import type { Covered, InstallationContext, Notice } from "./schema.ts";

/** An agent can wait on its socket for weeks without asking anything. */
const USERS_KEPT_FOR = 30 * DAY;

/** The repositories that this installation covers, and the users who work in them. To us, no other exists. */
export class Coverage extends RpcTarget {
  readonly #context: InstallationContext;
  readonly #notices: Outbox<Notice>;
  readonly #accessChanges: Outbox<{ userId: number; repoId?: number }>;
  readonly #onRemove: ((repo: Pick<RepoRef, "id">) => void)[] = [];
  #onRecheck: ((repo: RepoRef) => void) | undefined;

  constructor(context: InstallationContext) {
    super();
    const { env, state } = context;
    this.#context = context;
    this.#accessChanges = state.accessChanges((change) => accountOf(env, change).access.expire(change.repoId));

    this.#notices = state.notices((notice) => {
      const repository = repositoryOf(env, notice.repo);
      if (notice.kind === "pushed") return repository.pushed(notice.repo, notice.branch, notice.sha);

      return notice.kind === "policy" ? repository.settings.outdate(notice.repo) : repository.changed(notice.repo);
    });
  }

  installationId(): number | undefined {
    return this.#context.state.installationId.get();
  }

  /** While the App is suspended there are none. */
  all(): Covered[] {
    const { state } = this.#context;
    return state.suspended.get() ? [] : [...state.covered.all().values()];
  }

  /** All their ids, and those added `since` then. The `user` is told when their access may have changed. */
  ids(since: number, user?: number): { all: number[]; recent: number[] } {
    const all = this.all();
    if (user && all.length > 0) this.#noteUser(user);

    const idsOf = (covered: Covered[]): number[] => covered.map(({ repo }) => repo.id);
    return { all: idsOf(all), recent: idsOf(all.filter((covered) => covered.since >= since)) };
  }

  /** Their accounts may have cached their access, and so must hear when it may have changed. */
  users(): number[] {
    const { usersSeenAt } = this.#context.state;
    for (const [user, seenAt] of usersSeenAt.all()) if (Date.now() > seenAt + USERS_KEPT_FOR) usersSeenAt.delete(user);

    return [...usersSeenAt.all().keys()].map(Number);
  }

  #noteUser(userId: number): void {
    const { usersSeenAt } = this.#context.state;

    if (Date.now() > (usersSeenAt.get(String(userId)) ?? 0) + DAY) usersSeenAt.set(String(userId), Date.now());
  }

  /** Suspended or not. */
  held(): RepoRef[] {
    return [...this.#context.state.covered.all().values()].map(({ repo }) => repo);
  }

  get({ id }: Pick<RepoRef, "id">): Covered | undefined {
    return this.#context.state.covered.get(String(id));
  }

  /** Asks GitHub about a repository that we have not met, and adds it if it is ours. */
  async covers(repo: RepoRef, user?: number): Promise<boolean> {
    const { state } = this.#context;
    const known = this.get(repo) !== undefined && !state.suspended.get();
    const covered = known || (await state.lookups.get(String(repo.id), () => this.lookUp(repo)));
    if (user && covered) this.#noteUser(user);

    return covered;
  }

  async lookUp(repo: RepoRef): Promise<boolean> {
    const ours = await this.confirm(repo);
    if (ours) this.add(repo);

    return ours;
  }

  /** Whether GitHub says, now, that a repository is ours. */
  async confirm(repo: RepoRef): Promise<boolean> {
    const { env } = this.#context;
    if (!usesApp(env)) {
      const access = await readAccess(withToken(env, env.GITHUB_TOKEN ?? ""), repo.name);
      return access?.repo.id === repo.id && permits(access.permission, "push");
    }

    const installation = await findInstallation(env, repo.name);
    if (installation?.ownerId !== repo.ownerId) return false;

    this.install({ id: installation.id, suspended: false });
    return true;
  }

  install({ id, suspended }: { id: number; suspended: boolean }): void {
    const { state } = this.#context;
    if (suspended !== state.suspended.get()) this.accessChanged();

    state.installationId.set(id);
    state.suspended.set(suspended);
  }

  /** Adds a repository, or its new name. A new one's open pull requests are then loaded. */
  add(repo: RepoRef): void {
    const { scheduler, state } = this.#context;
    const known = this.get(repo);
    state.covered.set(String(repo.id), { since: Date.now(), ...known, repo });

    if (known && known.repo.name !== repo.name) this.notify([{ kind: "changed", repo }]);
    scheduler.arm();
  }

  /** GitHub answered as if a repository were no longer ours. */
  recheck(repo: RepoRef): void {
    this.#onRecheck?.(repo);
  }

  onRecheck(listener: (repo: RepoRef) => void): void {
    this.#onRecheck = listener;
  }

  accessChanged(repoId?: number): void {
    this.#accessChanges.sendAll(
      this.users().map((userId) => ({ lane: String(userId), slot: `of ${repoId}`, message: { userId, repoId } })),
    );
  }

  update(repo: RepoRef, change: Partial<Covered>): void {
    const covered = this.get(repo);
    if (covered) this.#context.state.covered.set(String(repo.id), { ...covered, ...change });
  }

  remove({ id }: Pick<RepoRef, "id">): void {
    const { state } = this.#context;
    state.covered.delete(String(id));
    state.loaded.delete(String(id));
    this.accessChanged(id);
    for (const listener of this.#onRemove) listener({ id });
  }

  onRemove(listener: (repo: Pick<RepoRef, "id">) => void): void {
    this.#onRemove.push(listener);
  }

  notify(notices: Notice[]): void {
    this.#notices.sendAll(notices.map((message) => ({ lane: String(message.repo.id), slot: message.kind, message })));
  }

  /** The owner's shared policy may have changed, or something else for all, such as an organisation's ruleset. */
  notifyAll(kind: "policy" | "changed"): void {
    this.notify(this.all().map(({ repo }) => ({ kind, repo })));
  }
}
