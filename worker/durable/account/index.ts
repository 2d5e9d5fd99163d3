import type { AccessCache } from "../../auth/state/access.ts";
import { Vigil } from "../../auth/state/access-renewal.ts";
import { Roster } from "../../auth/state/agent-list.ts";
import type { Agents } from "../../auth/state/agents.ts";
import { Delegation } from "../../auth/state/delegation.ts";
import { Grants } from "../../auth/state/grants.ts";
import { Sessions } from "../../auth/state/sessions.ts";
import { Door } from "../../auth/state/sign-in-check.ts";
import { Confirmations } from "../../human-review/state/confirmations.ts";
import { Launches } from "../../human-review/state/launches.ts";
import type { MonitorList } from "../../monitor/state/monitor-list.ts";
import { ReviewList } from "../../review/state/account-reviews.ts";
import { GitHubTools } from "../../toolsets/state/account-tools.ts";
import { Shell } from "../base-object.ts";
import type { Inbox } from "./inbox.ts";
import { assemble } from "./services.ts";

/** One GitHub user: their credentials, their agents, what those may see, and their inboxes. */
export class Account extends Shell {
  readonly #parts = assemble(this.ground);
  readonly #door = new Door(this.ground);
  readonly #sessions = new Sessions(this.ground, this.#parts.agents);
  readonly #grants = new Grants(this.ground, this.#parts.agents);
  readonly #reviews = new ReviewList(this.#parts);
  readonly #delegation = new Delegation(this.#parts);
  readonly #roster = new Roster(this.#parts);
  readonly #launches = new Launches(this.#parts);
  readonly #confirmations = new Confirmations(this.#parts);
  readonly #github = new GitHubTools(this.#parts);
  readonly #vigil = new Vigil(this.#parts, this.#github.watches);

  get agents(): Agents {
    return this.#parts.agents;
  }

  get door(): Door {
    return this.#door;
  }

  get sessions(): Sessions {
    return this.#sessions;
  }

  get grants(): Grants {
    return this.#grants;
  }

  get vigil(): Vigil {
    return this.#vigil;
  }

  get delegation(): Delegation {
    return this.#delegation;
  }

  get roster(): Roster {
    return this.#roster;
  }

  get access(): AccessCache {
    return this.#parts.access;
  }

  get inbox(): Inbox {
    return this.#parts.inbox;
  }

  get monitors(): MonitorList {
    return this.#parts.monitors;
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

  get github(): GitHubTools {
    return this.#github;
  }

  override fetch(request: Request): Promise<Response> {
    return this.#parts.sockets.open(request);
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close();
  }
}
