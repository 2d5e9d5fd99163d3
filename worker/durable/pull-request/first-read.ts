import { installationOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Cell } from "../store.ts";
import type { Pull, PullModule } from "./pull.ts";

/** Until it is read, a pull request has no row to carry its trouble. So Health is told of that apart. */
export class FirstRead implements PullModule {
  readonly #pull: Pull;
  readonly #reported: Cell<string | undefined>;
  readonly #outbox: Outbox<{ error?: string }>;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#reported = pull.objectContext.store.cell("first-read-error", undefined);
    this.#outbox = new Outbox(pull.objectContext, "first read", ({ error }) =>
      installationOf(pull.env, pull.ref.repo).outages.noteUnread(pull.ref, error),
    );
  }

  /** A number that a caller only asked about may be no pull request at all. */
  unread(): void {
    const { stale, trouble } = this.#pull.reader;
    if (stale) this.#report(trouble);
  }

  reconcile(): undefined {
    this.#report(undefined);
  }

  gone(): void {
    this.#report(undefined);
  }

  #report(error: string | undefined): void {
    if (error === this.#reported.get()) return;

    this.#reported.set(error);
    this.#outbox.send("error", { error }, "error");
  }
}
