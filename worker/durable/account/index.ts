import { Shell } from "../shell.ts";
import type { AccessCache } from "./access.ts";
import type { Agents } from "./agents.ts";
import { Confirmations } from "./confirmations.ts";
import { Delegation } from "./delegation.ts";
import { Door } from "./door.ts";
import { GitHubTools } from "./github/index.ts";
import { Grants } from "./grants.ts";
import type { Inbox } from "./inbox.ts";
import { Launches } from "./launches/index.ts";
import type { MonitorList } from "./monitors.ts";
import { assemble } from "./parts.ts";
import { ReviewList } from "./reviews.ts";
import { Roster } from "./roster.ts";
import { Sessions } from "./sessions.ts";
import { Vigil } from "./vigil.ts";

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
