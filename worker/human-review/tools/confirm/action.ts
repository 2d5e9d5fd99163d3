import type { z } from "zod";
import type { Call } from "../../../api/call.ts";
import type { Scope } from "../../../core/agent.ts";
import type { RepoRef } from "../../../core/reference.ts";
import type { Answer } from "../../rules/confirmation.ts";

/** What came of an action. `refused` is for a "no" that changed nothing, such as one from the gate. */
export interface Outcome extends Pick<Answer, "message" | "url"> {
  status: "done" | "refused" | "outdated";
  /** Added to what `pr_wait` gives the agent. */
  result?: object;
}

interface Traits {
  /** Stored with each request, so never rename one. */
  kind: string;
  /** The agent must hold this, and the permission that goes with it, both when it asks and when its person presses. */
  scope: Scope;
  /** Whether `perform` has one effect however often it runs. Only then can the person press again after an outage. */
  repeatable: boolean;
  /** Whether a new request about a pull request withdraws the agent's earlier one of this kind. */
  replaces?: boolean;
  /** Whether its tool asks only after seeing that it is still to be done. An earlier success then answers no request. */
  needed?: boolean;
}

interface Definition<Payload> extends Traits {
  /** Payloads are stored as JSON, and can outlive a deploy. */
  payload: z.ZodType<Payload>;
  /** Runs once the person has pressed. `call` is the asking agent's, with the rights that it has now. */
  perform(payload: Payload, call: Call, repo: RepoRef): Promise<Outcome>;
}

export interface Action<Payload = unknown> extends Traits {
  payload: z.ZodType<Payload>;
  perform(json: string, call: Call, repo: RepoRef): Promise<Outcome>;
}

/** Something that an agent may ask for, and only its person can set off. List it in `actions.ts`. */
export function defineAction<Payload>(definition: Definition<Payload>): Action<Payload> {
  return {
    ...definition,
    perform: (json, call, repo) => definition.perform(definition.payload.parse(JSON.parse(json)), call, repo),
  };
}
