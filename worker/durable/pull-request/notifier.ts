import type { Agent } from "../../core/agent.ts";
import type { EventFacts, NewEvent } from "../../core/event.ts";
import { monitorId } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import { accountOf } from "../env.ts";
import type { BaseServices, Pull } from "./pull.ts";

/** One agent of a user, or without `name` all of them. */
interface Recipient {
  userId: number;
  name?: string;
}

/** What a pull request has to tell agents, on its way to their accounts. */
export class Notifier {
  readonly #pull: Pull;
  readonly #outbox: ReturnType<BaseServices["state"]["notifications"]>;

  constructor({ env, state, pull }: BaseServices) {
    this.#pull = pull;
    this.#outbox = state.notifications((message) => {
      const account = accountOf(env, message);

      return "event" in message
        ? account.inbox.deliver(message.event)
        : account.monitors.note(message.agent, pull.ref, message.monitoring);
    });
  }

  tell({ userId, name }: Recipient, told: Pick<NewEvent, "kind" | "facts" | "ref" | "last" | "except">): void {
    const event = { ...told, ...this.#pull.ref, id: randomId(), agent: name };

    this.#outbox.send(String(userId), { userId, event });
  }

  report(agent: Agent, facts: EventFacts, last = false): void {
    this.tell(agent, { kind: "report", facts, ref: monitorId(this.#pull.ref), last: last || undefined });
  }

  noteMonitor(agent: Agent, monitoring: boolean): void {
    this.#outbox.send(String(agent.userId), { userId: agent.userId, agent, monitoring });
  }

  flush(): Promise<void> {
    return this.#outbox.flush();
  }
}
