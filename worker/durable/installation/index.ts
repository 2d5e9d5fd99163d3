import { Activity } from "../../dashboard/state/activity.ts";
import { Board } from "../../dashboard/state/board.ts";
import { Live } from "../../dashboard/state/live.ts";
import type { Freezes } from "../../merge/state/freezes.ts";
import { ReviewQueue } from "../../review/state/review-queue.ts";
import { Shell } from "../base-object.ts";
import type { ApiBudget } from "../budget.ts";
import type { Coverage } from "./coverage.ts";
import type { Deliveries } from "./deliveries.ts";
import { Lifecycle } from "./lifecycle.ts";
import type { Outages } from "./outages.ts";
import type { PullIndex } from "./pull-index.ts";
import { assemble } from "./services.ts";
import type { Sweep } from "./sweep.ts";
import type { Tokens } from "./tokens.ts";

/** One GitHub account: its token and API budget, its repositories, and the index of their open pull requests. */
export class Installation extends Shell {
  readonly #parts = assemble(this.ground);
  readonly #reviewQueue = new ReviewQueue(this.#parts);
  readonly #board = new Board(this.#parts);
  readonly #live = new Live(this.#parts);
  readonly #activity = new Activity(this.#parts, this.#live);
  readonly #lifecycle = new Lifecycle(this.#parts, this.#activity);

  get tokens(): Tokens {
    return this.#parts.tokens;
  }

  get budget(): ApiBudget {
    return this.#parts.budget;
  }

  get coverage(): Coverage {
    return this.#parts.coverage;
  }

  get index(): PullIndex {
    return this.#parts.index;
  }

  get outages(): Outages {
    return this.#parts.outages;
  }

  get sweep(): Sweep {
    return this.#parts.sweep;
  }

  get freezes(): Freezes {
    return this.#parts.freezes;
  }

  get deliveries(): Deliveries {
    return this.#parts.deliveries;
  }

  get lifecycle(): Lifecycle {
    return this.#lifecycle;
  }

  get reviewQueue(): ReviewQueue {
    return this.#reviewQueue;
  }

  get board(): Board {
    return this.#board;
  }

  get activity(): Activity {
    return this.#activity;
  }

  override fetch(request: Request): Response {
    return this.#live.open(request);
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close();
  }
}
