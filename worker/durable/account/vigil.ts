import { RpcTarget } from "cloudflare:workers";
import { readUser } from "../../github/repositories.ts";
import { unless } from "../../problem.ts";
import { earliest } from "../../rules/time.ts";
import type { Cell } from "../store.ts";
import type { Parts } from "./parts.ts";

/** Ends what an agent may no longer have, without waiting for the agent to call. */
export class Vigil extends RpcTarget {
  readonly #parts: Parts;
  readonly #doubtedAt: Cell<number | undefined>;

  constructor(parts: Parts) {
    super();
    const { store, scheduler } = parts.ground;
    this.#parts = parts;
    this.#doubtedAt = store.cell("credentials-doubted-at", undefined);

    scheduler.add({
      name: "check credentials",
      dueAt: () => this.#doubtedAt.get(),
      run: () => this.#checkCredentials(),
    });
    scheduler.add({ name: "check monitors", dueAt: () => this.#monitorsDueAt(), run: () => this.#checkMonitors() });
  }

  /** A webhook said that the user revoked the App. It may be late or replayed, so GitHub is asked. */
  doubtCredentials(): void {
    if (this.#parts.agents.records().length === 0) return;

    this.#doubtedAt.set(Date.now());
    this.#parts.ground.scheduler.wake();
  }

  async #checkCredentials(): Promise<void> {
    const { agents } = this.#parts;
    const doubtedAt = this.#doubtedAt.get();
    const holders = Map.groupBy(agents.records(), ({ credentialId }) => credentialId);

    const checks = [...holders].map(async ([credentialId, [holder]]) => {
      const user = holder && (await unless(["unauthorized"], readUser(agents.checker(holder.agent.name))));
      if (!user) agents.revokeHolders(credentialId);
    });

    await Promise.all(checks);
    if (this.#doubtedAt.get() === doubtedAt) this.#doubtedAt.set(undefined);
  }

  /** A monitor can label and merge while its agent sleeps, so it lasts only as long as the proof of its access. */
  #monitorsDueAt(): number | undefined {
    const { access, monitors } = this.#parts;

    return earliest(monitors.everyone().map(({ agent, pull }) => access.provenUntil(agent.name, pull.repo.name)));
  }

  async #checkMonitors(): Promise<void> {
    const { access, monitors } = this.#parts;
    const wanted = monitors.everyone().map(({ agent, pull }) => ({ agent: agent.name, repo: pull.repo }));
    const names = new Set(wanted.map(({ agent }) => agent));
    const renewal = access.renew(wanted);

    const checks = [...names].map(async (name) => {
      if (!(await unless(["unauthorized"], monitors.of(name)))) monitors.end(name);
    });
    await Promise.all([renewal, ...checks]);
  }
}
