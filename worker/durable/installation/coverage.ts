import { RpcTarget } from "cloudflare:workers";
import { permits } from "../../core/agent.ts";
import { usesApp } from "../../core/config.ts";
import type { RepoRef } from "../../core/reference.ts";
import { DAY, SECOND } from "../../core/time.ts";
import { findInstallation } from "../../github/app.ts";
import { withToken } from "../../github/client.ts";
import { readAccess } from "../../github/repositories.ts";
import type { ObjectContext } from "../base-object.ts";
import { Cache } from "../cache.ts";
import { accountOf, type Env, repositoryOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Cell, Collection } from "../store.ts";

/** An agent can wait on its socket for weeks without asking anything. */
const KEPT_FOR = 30 * DAY;

/** The users who work here. Their accounts may have cached their access, and so must hear when it may have changed. */
export class KnownUsers {
  /** When each last asked, to the day. */
  readonly #seenAt: Collection<number>;
  readonly #notices: Outbox<{ userId: number; repoId?: number }>;

  constructor(objectContext: ObjectContext) {
    this.#seenAt = objectContext.store.collection("visitors");
    this.#notices = new Outbox(objectContext, "access changes", (notice) =>
      accountOf(objectContext.env, notice).access.expire(notice.repoId),
    );
  }

  note(userId: number): void {
    if (Date.now() > (this.#seenAt.get(String(userId)) ?? 0) + DAY) this.#seenAt.set(String(userId), Date.now());
  }

  all(): number[] {
    for (const [user, seenAt] of this.#seenAt.all()) if (Date.now() > seenAt + KEPT_FOR) this.#seenAt.delete(user);

    return [...this.#seenAt.all().keys()].map(Number);
  }

  tell(repoId?: number): void {
    this.#notices.sendAll(
      this.all().map((userId) => ({ lane: String(userId), slot: `of ${repoId}`, message: { userId, repoId } })),
    );
  }
}

export interface Covered {
  repo: RepoRef;
  since: number;
  /** Whether its open pull requests have been listed. */
  loaded: boolean;
  /** The tip of its default branch at the last sweep. */
  defaultSha?: string;
  policyError?: string;
}

type Notice = { repo: RepoRef } & ({ kind: "pushed"; branch: string; sha: string } | { kind: "policy" | "changed" });

/** The repositories that this installation covers. To us, no other exists. */
export class Coverage extends RpcTarget {
  readonly #env: Env;
  readonly #scheduler: Scheduler;
  readonly #covered: Collection<Covered>;
  readonly #installationId: Cell<number | undefined>;
  readonly #suspended: Cell<boolean>;
  readonly #visitors: KnownUsers;
  readonly #onDoubt: ((repo: RepoRef) => void)[] = [];
  readonly #lookups: Cache<boolean>;
  readonly #notices: Outbox<Notice>;

  constructor(objectContext: ObjectContext) {
    super();
    const { env, store, scheduler } = objectContext;
    this.#env = env;
    this.#scheduler = scheduler;
    this.#covered = store.collection("repositories");
    this.#installationId = store.cell("installation-id", undefined);
    this.#suspended = store.cell("suspended", false);
    this.#visitors = new KnownUsers(objectContext);
    this.#lookups = new Cache(store, "lookups", { life: (covered) => (covered ? 0 : 10 * SECOND), size: 100 });

    this.#notices = new Outbox(objectContext, "repositories", (notice) => {
      const repository = repositoryOf(env, notice.repo);
      if (notice.kind === "pushed") return repository.pushed(notice.repo, notice.branch, notice.sha);

      return notice.kind === "policy"
        ? repository.settings.outdate(notice.repo)
        : repository.settings.outdateAll(notice.repo);
    });
  }

  installationId(): number | undefined {
    return this.#installationId.get();
  }

  /** While the App is suspended there are none. */
  all(): Covered[] {
    return this.#suspended.get() ? [] : [...this.#covered.all().values()];
  }

  /** All their ids, and those taken on `since` then. The `visitor` is told when their access may have changed. */
  ids(since: number, visitor?: number): { all: number[]; recent: number[] } {
    const all = this.all();
    if (visitor && all.length > 0) this.#visitors.note(visitor);

    const idsOf = (covered: Covered[]): number[] => covered.map(({ repo }) => repo.id);
    return { all: idsOf(all), recent: idsOf(all.filter((covered) => covered.since >= since)) };
  }

  visitors(): number[] {
    return this.#visitors.all();
  }

  /** Suspended or not. */
  held(): RepoRef[] {
    return [...this.#covered.all().values()].map(({ repo }) => repo);
  }

  get({ id }: Pick<RepoRef, "id">): Covered | undefined {
    return this.#covered.get(String(id));
  }

  /** Asks GitHub about a repository that we have not met, and takes it on if it is ours. */
  async covers(repo: RepoRef, visitor?: number): Promise<boolean> {
    const known = this.get(repo) !== undefined && !this.#suspended.get();
    const covered = known || (await this.#lookups.get(String(repo.id), () => this.lookUp(repo)));
    if (visitor && covered) this.#visitors.note(visitor);

    return covered;
  }

  async lookUp(repo: RepoRef): Promise<boolean> {
    const ours = await this.confirm(repo);
    if (ours) this.add(repo);

    return ours;
  }

  /** Whether GitHub says, now, that a repository is ours. */
  async confirm(repo: RepoRef): Promise<boolean> {
    if (!usesApp(this.#env)) {
      const access = await readAccess(withToken(this.#env, this.#env.GITHUB_TOKEN ?? ""), repo.name);
      return access?.repo.id === repo.id && permits(access.permission, "push");
    }

    const installation = await findInstallation(this.#env, repo.name);
    if (installation?.ownerId !== repo.ownerId) return false;

    this.install({ id: installation.id, suspended: false });
    return true;
  }

  install({ id, suspended }: { id: number; suspended: boolean }): void {
    if (suspended !== this.#suspended.get()) this.accessChanged();

    this.#installationId.set(id);
    this.#suspended.set(suspended);
  }

  /** Takes a repository on, or its new name. A new one's open pull requests are then loaded. */
  add(repo: RepoRef): void {
    const known = this.get(repo);
    this.#covered.set(String(repo.id), { since: Date.now(), loaded: false, ...known, repo });

    if (known && known.repo.name !== repo.name) this.notify([{ kind: "changed", repo }]);
    this.#scheduler.arm();
  }

  /** GitHub answered as if a repository were no longer ours. */
  doubt(repo: RepoRef): void {
    for (const listener of this.#onDoubt) listener(repo);
  }

  onDoubt(listener: (repo: RepoRef) => void): void {
    this.#onDoubt.push(listener);
  }

  accessChanged(repoId?: number): void {
    this.#visitors.tell(repoId);
  }

  update(covered: Covered): void {
    if (this.get(covered.repo)) this.#covered.set(String(covered.repo.id), covered);
  }

  notePolicy(repo: RepoRef, policyError: string | undefined): void {
    const covered = this.get(repo);
    if (covered) this.update({ ...covered, policyError });
  }

  remove({ id }: Pick<RepoRef, "id">): void {
    this.#covered.delete(String(id));
    this.accessChanged(id);
  }

  notify(notices: Notice[]): void {
    this.#notices.sendAll(notices.map((message) => ({ lane: String(message.repo.id), slot: message.kind, message })));
  }

  /** The owner's `.github` repository was pushed to. */
  sharedPolicyChanged(): void {
    this.notify(this.all().map(({ repo }) => ({ kind: "policy", repo })));
  }

  /** Something changed for all of the owner's repositories, such as an organisation's ruleset. */
  allChanged(): void {
    this.notify(this.all().map(({ repo }) => ({ kind: "changed", repo })));
  }
}
