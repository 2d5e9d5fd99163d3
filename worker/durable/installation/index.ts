import { Activity } from "../../dashboard/state/activity.ts";
import { Board } from "../../dashboard/state/board.ts";
import { Live } from "../../dashboard/state/live.ts";
import { JobBoard } from "../../jobs/state/board.ts";
import { QueueIndex } from "../../merge/state/queue-index.ts";
import type { Channels } from "../../notify/state/channels.ts";
import { repositoryChannels } from "../../notify/state/repository-channels.ts";
import { TeamNeeds } from "../../notify/state/team-needs.ts";
import { ReviewQueue } from "../../review/state/review-queue.ts";
import { StandingOrders } from "../../upgrades/state/standing-orders.ts";
import { BaseObject } from "../base-object.ts";
import type { ApiBudget } from "../budget.ts";
import type { Coverage } from "./coverage.ts";
import type { Deliveries } from "./deliveries.ts";
import type { Freezes } from "./freezes.ts";
import { Lifecycle } from "./lifecycle.ts";
import type { Maintainers } from "./maintainers.ts";
import type { Outages } from "./outages.ts";
import type { PullIndex } from "./pull-index.ts";
import { createServices } from "./services.ts";
import { Sweep } from "./sweep.ts";
import type { Tokens } from "./tokens.ts";

/** One GitHub account: its token and API budget, its repositories, and the index of their open pull requests. */
export class Installation extends BaseObject {
  readonly #services = createServices(this.objectContext);
  readonly #sweep = new Sweep(this.#services);
  readonly #reviewQueue = new ReviewQueue(this.#services);
  readonly #live = new Live(this.#services);
  readonly #needs = new TeamNeeds(this.#services);
  readonly #channels = repositoryChannels(this.#services, this.#needs.store);
  readonly #queues = new QueueIndex(this.#services, (repo) => {
    this.#live.announceQueue(repo);
    this.#needs.queuesChanged(repo);
  });
  readonly #board = new Board(this.#services, (pull) => this.#queues.placeOf(pull));
  readonly #activity = new Activity(this.#services, this.#live);
  readonly #jobs = new JobBoard(this.#services, (pull) => this.#live.announce(pull));
  readonly #upgradeOrders = new StandingOrders(this.#services, (repo) => this.#live.announceQueue(repo));
  readonly #lifecycle = new Lifecycle(this.#services);

  get tokens(): Tokens {
    return this.#services.tokens;
  }

  get budget(): ApiBudget {
    return this.#services.budget;
  }

  get coverage(): Coverage {
    return this.#services.coverage;
  }

  get index(): PullIndex {
    return this.#services.index;
  }

  get maintainers(): Maintainers {
    return this.#services.maintainers;
  }

  get outages(): Outages {
    return this.#services.outages;
  }

  get sweep(): Sweep {
    return this.#sweep;
  }

  get freezes(): Freezes {
    return this.#services.freezes;
  }

  get deliveries(): Deliveries {
    return this.#services.deliveries;
  }

  get lifecycle(): Lifecycle {
    return this.#lifecycle;
  }

  get reviewQueue(): ReviewQueue {
    return this.#reviewQueue;
  }

  get queues(): QueueIndex {
    return this.#queues;
  }

  get jobs(): JobBoard {
    return this.#jobs;
  }

  get needs(): TeamNeeds {
    return this.#needs;
  }

  get channels(): Channels {
    return this.#channels;
  }

  get upgradeOrders(): StandingOrders {
    return this.#upgradeOrders;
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
