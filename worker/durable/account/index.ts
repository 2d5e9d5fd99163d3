import type { AccessCache } from "../../auth/state/access.ts";
import { AgentList } from "../../auth/state/agent-list.ts";
import type { Agents } from "../../auth/state/agents.ts";
import { Delegation } from "../../auth/state/delegation.ts";
import { Grants } from "../../auth/state/grants.ts";
import { Sessions } from "../../auth/state/sessions.ts";
import { SignInCheck } from "../../auth/state/sign-in-check.ts";
import { Confirmations } from "../../human-review/state/confirmations.ts";
import { Launches } from "../../human-review/state/launches.ts";
import { RUNNER_PATH, Runners } from "../../jobs/state/runners.ts";
import type { Channels } from "../../notify/state/channels.ts";
import { NEEDS_PATH } from "../../notify/state/need-sockets.ts";
import { personChannels } from "../../notify/state/person-channels.ts";
import { PersonNeeds } from "../../notify/state/person-needs.ts";
import { ReviewList } from "../../review/state/account-reviews.ts";
import { IssueWrites } from "../../toolsets/state/issue-writes.ts";
import { Watches } from "../../toolsets/state/watches.ts";
import { AccountOrders } from "../../upgrades/state/account-orders.ts";
import { BaseObject } from "../base-object.ts";
import type { Inbox } from "./inbox.ts";
import { MonitorList } from "./monitor-list.ts";
import { createServices } from "./services.ts";

/** One GitHub user: their credentials, their agents, what those may see, and their inboxes. */
export class Account extends BaseObject {
  readonly #services = createServices(this.objectContext);
  readonly #signInCheck = new SignInCheck(this.#services);
  readonly #sessions = new Sessions(this.#services);
  readonly #grants = new Grants(this.#services);
  readonly #delegation = new Delegation(this.#services);
  readonly #monitors = new MonitorList(this.#services);
  readonly #watches = new Watches(this.#services);
  readonly #reviews = new ReviewList(this.#services);
  readonly #needs = new PersonNeeds(this.#services);
  readonly #channels = personChannels(this.#services, this.#needs.store);
  readonly #confirmations = new Confirmations(this.#services, this.#needs);
  readonly #launches = new Launches(this.#services, this.#needs, this.#confirmations);
  readonly #issues = new IssueWrites(this.#services);
  readonly #upgradeOrders = new AccountOrders(this.#services);
  readonly #runners = new Runners(this.#services);
  readonly #agentList = new AgentList(this.#services, this.#monitors);

  get agents(): Agents {
    return this.#services.agents;
  }

  get signInCheck(): SignInCheck {
    return this.#signInCheck;
  }

  get sessions(): Sessions {
    return this.#sessions;
  }

  get grants(): Grants {
    return this.#grants;
  }

  get delegation(): Delegation {
    return this.#delegation;
  }

  get agentList(): AgentList {
    return this.#agentList;
  }

  get access(): AccessCache {
    return this.#services.access;
  }

  get inbox(): Inbox {
    return this.#services.inbox;
  }

  get needs(): PersonNeeds {
    return this.#needs;
  }

  get channels(): Channels {
    return this.#channels;
  }

  get monitors(): MonitorList {
    return this.#monitors;
  }

  get reviews(): ReviewList {
    return this.#reviews;
  }

  get launches(): Launches {
    return this.#launches;
  }

  get confirmations(): Confirmations {
    return this.#confirmations;
  }

  get watches(): Watches {
    return this.#watches;
  }

  get issues(): IssueWrites {
    return this.#issues;
  }

  get upgradeOrders(): AccountOrders {
    return this.#upgradeOrders;
  }

  get runners(): Runners {
    return this.#runners;
  }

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
