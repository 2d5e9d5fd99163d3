import type { Hint } from "../core/hint.ts";
import { type PullRef, pullKey } from "../core/reference.ts";
import type { ObjectContext } from "./base-object.ts";
import { pullRequestOf } from "./env.ts";
import { Outbox } from "./outbox.ts";

export interface AddressedHint {
  pull: PullRef;
  hint: Hint;
}

export type SendHints = (hints: AddressedHint[]) => void;

/** Lets an object hint at many pull requests at once, without waiting for them. */
export function hintSender(objectContext: ObjectContext): SendHints {
  const outbox = new Outbox<AddressedHint>(objectContext, "hints", ({ pull, hint }) =>
    pullRequestOf(objectContext.env, pull).hint(pull, hint),
  );

  return (hints) =>
    outbox.sendAll(
      hints.map((message) => ({
        lane: pullKey(message.pull),
        slot: `${message.hint.urgency} ${message.hint.sign?.kind}`,
        message,
      })),
    );
}
