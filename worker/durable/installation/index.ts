import { Activity } from "../../dashboard/state/activity.ts";
import { Board } from "../../dashboard/state/board.ts";
import { Live } from "../../dashboard/state/live.ts";
import { JobBoard } from "../../jobs/state/board.ts";
import { QueueIndex } from "../../merge/state/queue-index.ts";
import { repositoryChannels } from "../../notify/state/repository-channels.ts";
import { TeamNeeds } from "../../notify/state/team-needs.ts";
import { ReviewQueue } from "../../review/state/review-queue.ts";
import { StandingOrders } from "../../upgrades/state/standing-orders.ts";
import { BaseObject } from "../base-object.ts";
import { Lifecycle } from "./lifecycle.ts";
import { createServices } from "./services.ts";
import { Sweep } from "./sweep.ts";

/** One GitHub account: its token and API budget, its repositories, and the index of their open pull requests. */
export class Installation extends BaseObject {
  readonly #services = createServices(this.objectContext);
  accessor sweep = new Sweep(this.#services);
  accessor reviewQueue = new ReviewQueue(this.#services);
  readonly #live = new Live(this.#services);
  readonly #needs = new TeamNeeds(this.#services);
  accessor channels = repositoryChannels(this.#services, this.#needs.store);
  readonly #queues = new QueueIndex(this.#services, (repo) => {
    this.#live.announceQueue(repo);
    this.#needs.queuesChanged(repo);
  });
  accessor board = new Board(this.#services, (pull) => this.#queues.placeOf(pull));
  accessor activity = new Activity(this.#services, this.#live);
  accessor jobs = new JobBoard(this.#services, (pull) => this.#live.announce(pull));
  accessor upgradeOrders = new StandingOrders(this.#services, (repo) => this.#live.announceQueue(repo));
  accessor lifecycle = new Lifecycle(this.#services);

  accessor tokens = this.#services.tokens;
  accessor budget = this.#services.budget;
  accessor coverage = this.#services.coverage;
  accessor index = this.#services.index;
  accessor maintainers = this.#services.maintainers;
  accessor outages = this.#services.outages;
  accessor freezes = this.#services.freezes;
  accessor deliveries = this.#services.deliveries;
  accessor needs = this.#needs;
  accessor queues = this.#queues;

  override fetch(request: Request): Response {
    return this.#live.open(request);
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close();
  }
}
