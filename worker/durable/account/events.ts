import type { EventKind } from "../../core/event.ts";
import type { RepoRef } from "../../core/reference.ts";

/** An event on its way in. */
export interface NewEvent {
  /** A letter can arrive twice, and is kept once. */
  id: string;
  /** One agent's name. Without it, every agent of the user gets the event, but for the one named in `except`. */
  agent?: string;
  except?: string;
  /** Only an agent that may see this repository gets the event. */
  repo?: RepoRef;
  number?: number;
  kind: EventKind;
  text: string;
  ref?: string;
  last?: boolean;
}

/** An event that needs no access to any repository, and so must name none. */
export interface Notice extends Pick<NewEvent, "id" | "kind" | "text" | "ref" | "last"> {
  agent: string;
  /** Lets a wait for that pull request have it. */
  pull?: Filter["pull"];
}

/** Narrows a read to one pull request, or to one launch or watch. */
export interface Filter {
  pull?: { repoId: number; number: number };
  ref?: string;
}
