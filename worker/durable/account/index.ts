import { AgentList } from "../../auth/state/agent-list.ts";
import { Delegation } from "../../auth/state/delegation.ts";
import { Grants } from "../../auth/state/grants.ts";
import { Sessions } from "../../auth/state/sessions.ts";
import { SignInCheck } from "../../auth/state/sign-in-check.ts";
import { Confirmations } from "../../human-review/state/confirmations.ts";
import { Launches } from "../../human-review/state/launches.ts";
import { RUNNER_PATH, Runners } from "../../jobs/state/runners.ts";
import { NEEDS_PATH } from "../../notify/state/need-sockets.ts";
import { personChannels } from "../../notify/state/person-channels.ts";
import { PersonNeeds } from "../../notify/state/person-needs.ts";
import { ReviewList } from "../../review/state/account-reviews.ts";
import { IssueWrites } from "../../toolsets/state/issue-writes.ts";
import { Watches } from "../../toolsets/state/watches.ts";
import { AccountOrders } from "../../upgrades/state/account-orders.ts";
import { BaseObject } from "../base-object.ts";
import { MonitorList } from "./monitor-list.ts";
import { createServices } from "./services.ts";

/** One GitHub user: their credentials, their agents, what those may see, and their inboxes. */
export class Account extends BaseObject {
  readonly #services = createServices(this.objectContext);
  accessor signInCheck = new SignInCheck(this.#services);
  accessor sessions = new Sessions(this.#services);
  accessor grants = new Grants(this.#services);
  accessor delegation = new Delegation(this.#services);
  readonly #monitors = new MonitorList(this.#services);
  accessor watches = new Watches(this.#services);
  accessor reviews = new ReviewList(this.#services);
  readonly #needs = new PersonNeeds(this.#services);
  accessor channels = personChannels(this.#services, this.#needs.store);
  readonly #confirmations = new Confirmations(this.#services, this.#needs);
  accessor launches = new Launches(this.#services, this.#needs, this.#confirmations);
  accessor issues = new IssueWrites(this.#services);
  accessor upgradeOrders = new AccountOrders(this.#services);
  readonly #runners = new Runners(this.#services);
  accessor agentList = new AgentList(this.#services, this.#monitors);

  accessor agents = this.#services.agents;
  accessor access = this.#services.access;
  accessor inbox = this.#services.inbox;
  accessor monitors = this.#monitors;
  accessor needs = this.#needs;
  accessor confirmations = this.#confirmations;
  accessor runners = this.#runners;

  override async fetch(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (pathname === RUNNER_PATH) return this.#runners.open(request);
    if (pathname === NEEDS_PATH) return this.#needs.sockets.open(request);

    return this.#services.sockets.open(request);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#services.sockets.closed(socket);
    socket.close();
  }
}
