import { RpcTarget } from "cloudflare:workers";
import type { Ending } from "../../core/endings.ts";
import { isProblem, unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { earliest } from "../../core/time.ts";
import { type Access, readUser } from "../../github/repositories.ts";
import type { Watches } from "../../toolsets/state/watches.ts";
import type { Cell } from "../store.ts";
import type { Services } from "./services.ts";

/** Ends what an agent may no longer have, without waiting for the agent to call. */
export class AccessRenewal extends RpcTarget {
  readonly #services: Services;
  readonly #watches: Watches;
  readonly #doubtedAt: Cell<number | undefined>;

  constructor(services: Services, watches: Watches) {
    super();
    const { store, scheduler } = services.objectContext;
    this.#services = services;
    this.#watches = watches;
    this.#doubtedAt = store.cell("credentials-doubted-at", undefined);

    scheduler.add({
      name: "check credentials",
      dueAt: () => this.#doubtedAt.get(),
      run: () => this.#checkCredentials(),
    });
    scheduler.add({ name: "check monitors", dueAt: () => this.#accessDueAt(), run: () => this.#checkAccess() });
  }

  /** A webhook said that the user revoked the App. It may be replayed, so GitHub is asked if a token is left. */
  doubtCredentials(): void {
    if (this.#services.agents.records().length === 0) return;

    this.#doubtedAt.set(Date.now());
    this.#services.objectContext.scheduler.wake();
  }

  async #checkCredentials(): Promise<void> {
    const { agents } = this.#services;
    const doubtedAt = this.#doubtedAt.get();
    const holders = Map.groupBy(agents.records(), ({ credentialId }) => credentialId);

    const checks = [...holders].map(async ([credentialId, [holder]]) => {
      const user = holder && (await unless(["unauthorized", "suspended"], readUser(agents.checker(holder.agent.name))));
      if (!user) agents.revokeHolders(credentialId);
    });

    await Promise.all(checks);
    if (this.#doubtedAt.get() === doubtedAt) this.#doubtedAt.set(undefined);
  }

  /** The repositories in which each agent has a monitor or a watch. */
  #wanted(): { agent: string; repo: RepoRef }[] {
    const all = [
      ...this.#services.monitors.everyone().map(({ agent, pull }) => ({ agent: agent.name, repo: pull.repo })),
      ...this.#watches.everyone().map(({ agent, subject }) => ({ agent: agent.name, repo: subject.repo })),
    ];

    // These wait for their person's sign-in, and nothing can be proven until then.
    const provable = all.filter(({ agent }) => !this.#services.agents.isSuspended(agent));
    return [...new Map(provable.map((one) => [`${one.agent} ${one.repo.id} ${one.repo.name}`, one])).values()];
  }

  /** A monitor can label and merge while its agent sleeps, so it lasts only as long as the proof of its access. */
  #accessDueAt(): number | undefined {
    return earliest(this.#wanted().map(({ agent, repo }) => this.#services.access.provenUntil(agent, repo.name)));
  }

  async #checkAccess(): Promise<void> {
    const { access, inbox } = this.#services;
    const wanted = this.#wanted();
    const renewal = access.renew(wanted);

    const checks = [...Map.groupBy(wanted, ({ agent }) => agent)].map(([agent, own]) =>
      inbox.awaitProof(agent, Promise.all(own.map(({ repo }) => this.#check(agent, repo)))),
    );
    await Promise.all([renewal, ...checks]);
  }

  async #check(agent: string, repo: RepoRef): Promise<void> {
    try {
      const access = await this.#services.access.checkRef(agent, repo);

      if (!access) this.#end(agent, "no-access", repo);
      else if (access.archived) this.#end(agent, "archived", repo);
      else {
        this.#services.monitors.follow(agent, access.repo);
        await this.#checkWriting(agent, access);
      }
    } catch (error) {
      if (!isProblem(error, "unauthorized")) throw error;
      this.#end(agent, "signed-out", repo);
    }
  }

  /** A watch only reads, and goes on. */
  async #checkWriting(agent: string, held: Access): Promise<void> {
    const { access, monitors } = this.#services;
    if (!monitors.listed(agent).some(({ repo }) => repo.id === held.repo.id)) return;

    if (!(await access.mayKeepWriting(agent, held))) monitors.end(agent, "read-only", held.repo.id);
  }

  #end(agent: string, why: Ending, repo: RepoRef): void {
    this.#services.monitors.end(agent, why, repo.id);
    this.#watches.end(agent, why, repo.id);
  }
}
