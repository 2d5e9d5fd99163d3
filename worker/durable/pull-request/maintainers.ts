import type { Evaluation } from "../../core/evaluation.ts";
import { messageOf } from "../../core/log.ts";
import type { PullRef } from "../../core/reference.ts";
import { HOUR, MINUTE } from "../../core/time.ts";
import { installationOf } from "../env.ts";
import type { PullContext } from "./schema.ts";

const KEPT_FOR = HOUR;
const RETRY_AFTER = 5 * MINUTE;

interface Host {
  readonly ref: PullRef;
  log(event: string, fields: { error: string }): void;
  reconcile(): void;
}

/** Fetches the maintainers' names when the turn is theirs. Nothing fails without them: it then says "a maintainer". */
export class MaintainerNames {
  readonly #context: PullContext;
  readonly #host: Host;

  constructor(context: PullContext, host: Host) {
    const { state, scheduler } = context;
    this.#context = context;
    this.#host = host;

    scheduler.add({
      name: "maintainers",
      dueAt: () => (state.maintainers.get().due ? 0 : undefined),
      run: () => this.fetch(),
    });
  }

  /** Whether they are named, and have never been asked for. */
  areMissing({ named }: Evaluation): boolean {
    return named?.why === "maintainer" && this.#context.state.maintainers.get().until === 0;
  }

  reconcile({ named, now }: Evaluation): undefined {
    const { maintainers } = this.#context.state;

    maintainers.set({ ...maintainers.get(), due: named?.why === "maintainer" && now >= maintainers.get().until });
  }

  async fetch(): Promise<void> {
    const { env, state } = this.#context;
    const { repo } = this.#host.ref;

    try {
      const people = await installationOf(env, repo).maintainers.of(repo);
      state.maintainers.set({ people, until: Date.now() + KEPT_FOR, due: false });
    } catch (error) {
      this.#host.log("maintainers-unknown", { error: messageOf(error) });
      state.maintainers.set({ ...state.maintainers.get(), until: Date.now() + RETRY_AFTER, due: false });
    }
    this.#host.reconcile();
  }
}
