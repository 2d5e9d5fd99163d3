import type { Agent } from "../../core/agent.ts";
import { randomId } from "../../core/secrets.ts";
import type { NewEvent } from "../../durable/account/events.ts";
import type { Services } from "../../durable/account/services.ts";
import { Outbox } from "../../durable/outbox.ts";

/** Tells an agent that a launch has a result. The event holds only the id: the result is fetched by a tool call. */
export class Announcer {
  readonly #outbox: Outbox<NewEvent>;

  constructor({ objectContext, inbox }: Services, name: string) {
    this.#outbox = new Outbox(objectContext, name, (letter) => inbox.deliver(letter));
  }

  announce(agent: Agent, launchId: string): void {
    this.#send(agent, launchId, `has a result. Unless you have it, call pr_wait {launchId: "${launchId}"}.`);
  }

  expired(agent: Agent, launchId: string): void {
    this.#send(agent, launchId, "has expired unanswered. If you still need your person's review, open it again.");
  }

  #send(agent: Agent, launchId: string, news: string): void {
    const text = `[Pullwire] ${launchId} ${news}`;

    this.#outbox.send(launchId, { id: randomId(), agent: agent.name, kind: "launch", ref: launchId, text });
  }
}
