import type { Call } from "../../../api/call.ts";
import { Problem } from "../../../core/problem.ts";
import { sha256 } from "../../../core/secrets.ts";
import { accountOf } from "../../../durable/env.ts";
import type { Ask, Shown } from "../../rules/confirmation.ts";
import { handOver, type LaunchResult } from "../wait.ts";
import type { Action } from "./action.ts";

const MAX_LENGTH = 1_000_000;

export interface Request<Payload> extends Pick<Ask, "repo" | "pull"> {
  payload: Payload;
  /** Must show all that the payload will do. */
  shown: Shown;
}

/** Stores an action for the person to confirm, and gives the result for the tool to return. */
export async function requestConfirmation<Payload>(
  call: Call,
  action: Action<Payload>,
  request: Request<Payload>,
): Promise<LaunchResult> {
  const { id, isNew } = await storeRequest(call, action, request);

  return handOver(call, id, { hasLink: !isNew });
}

export async function storeRequest<Payload>(
  { env, agent }: Call,
  { kind, repeatable, replaces, needed }: Action<Payload>,
  { repo, pull, shown, ...request }: Request<Payload>,
): Promise<{ id: string; isNew: boolean }> {
  const payload = JSON.stringify(request.payload);
  if (payload.length > MAX_LENGTH) {
    throw new Problem("too-large", "That is over a million characters, too much to confirm. Shorten it.");
  }

  const subject = [kind, repo.id, pull?.number].join(" ");
  const digest = await sha256(JSON.stringify([subject, pull?.headSha, payload]));
  const ask: Ask = { agent, kind, repo, pull, digest, repeatable, needed, slot: replaces ? subject : undefined };

  return accountOf(env, agent).confirmations.request(ask, { payload, shown });
}
