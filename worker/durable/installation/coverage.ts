import { RpcTarget } from "cloudflare:workers";
import { usesApp } from "../../config.ts";
import { findInstallation } from "../../github/app.ts";
import { withToken } from "../../github/client.ts";
import { readAccess } from "../../github/repositories.ts";
import { permits } from "../../rules/agent.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { SECOND } from "../../rules/time.ts";
import { Cache } from "../cache.ts";
import { type Env, repositoryOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Ground } from "../shell.ts";
import type { Cell, Collection } from "../store.ts";

export interface Covered {
  repo: RepoRef;
  since: number;
  /** Whether its open pull requests have been listed. */
  loaded: boolean;
  /** The tip of its default branch at the last sweep. */
  defaultSha?: string;
}

type Notice = { repo: RepoRef } & ({ kind: "pushed"; branch: string; sha: string } | { kind: "policy" | "changed" });

/** The repositories that this installation covers. To us, no other exists. */
export class Coverage extends RpcTarget {
  readonly #env: Env;
  readonly #scheduler: Scheduler;
  readonly #covered: Collection<Covered>;
  readonly #installationId: Cell<number | undefined>;
  readonly #lookups: Cache<boolean>;
  readonly #notices: Outbox<Notice>;

  constructor(ground: Ground) {
    super();
    const { env, store, scheduler } = ground;
    this.#env = env;
    this.#scheduler = scheduler;
    this.#covered = store.collection("repositories");
    this.#installationId = store.cell("installation-id", undefined);
    this.#lookups = new Cache(store, "lookups", { life: (covered) => (covered ? 0 : 10 * SECOND), size: 100 });

    this.#notices = new Outbox(ground, "repositories", (notice) => {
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

  all(): Covered[] {
    return [...this.#covered.all().values()];
  }

  get({ id }: Pick<RepoRef, "id">): Covered | undefined {
    return this.#covered.get(String(id));
  }

  /** Asks GitHub about a repository that we have not met, and takes it on if it is ours. */
  async covers(repo: RepoRef): Promise<boolean> {
    return this.get(repo) !== undefined || this.#lookups.get(String(repo.id), () => this.#lookUp(repo));
  }

  install(installationId: number): void {
    this.#installationId.set(installationId);
  }

  /** Takes a repository on. Its open pull requests are then loaded. */
  add(repo: RepoRef): void {
    if (this.get(repo)) return;

    this.#covered.set(String(repo.id), { repo, since: Date.now(), loaded: false });
    this.#scheduler.arm();
  }

  update(covered: Covered): void {
    if (this.get(covered.repo)) this.#covered.set(String(covered.repo.id), covered);
  }

  remove({ id }: Pick<RepoRef, "id">): void {
    this.#covered.delete(String(id));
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

  async #lookUp(repo: RepoRef): Promise<boolean> {
    if (usesApp(this.#env)) {
      const installation = await findInstallation(this.#env, repo.name);
      if (installation?.ownerId !== repo.ownerId) return false;
      this.#installationId.set(installation.id);
    } else {
      const access = await readAccess(withToken(this.#env, this.#env.GITHUB_TOKEN ?? ""), repo.name);
      if (access?.repo.id !== repo.id || !permits(access.permission, "push")) return false;
    }

    this.add(repo);
    return true;
  }
}
