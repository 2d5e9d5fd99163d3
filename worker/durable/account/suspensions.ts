import type { Agents } from "../../auth/state/agents.ts";
import { SUSPENDED } from "../../auth/state/credentials.ts";
import { randomId } from "../../core/secrets.ts";
import type { ObjectContext } from "../base-object.ts";
import type { Cell } from "../store.ts";
import type { NewEvent, Notice } from "./events.ts";

const MAX_HELD = 1000;

type Held = NewEvent & { agent: string };

interface Delivery {
  post(notice: Notice): void;
  deliver(event: NewEvent): Promise<void>;
}

/** Tells agents that they are suspended, and keeps their events until their access can be proven again. */
export class Suspensions {
  readonly #agents: Agents;
  readonly #held: Cell<Held[]>;

  constructor({ store, scheduler }: ObjectContext, agents: Agents, inbox: Delivery) {
    this.#agents = agents;
    this.#held = store.cell("letters-of-suspended", []);

    agents.onRevoke(({ agent }) => this.#drop((letter) => letter.agent === agent.name));
    agents.onSuspension((holders, suspended) => {
      const text = `[Pullwire] ${SUSPENDED}`;
      if (suspended) for (const { name } of holders) inbox.post({ id: randomId(), agent: name, kind: "outage", text });
      scheduler.arm();
    });

    scheduler.add({
      name: "deliver held letters",
      dueAt: () => (this.#next() ? 0 : undefined),
      run: async () => {
        for (let letter = this.#next(); letter; letter = this.#next()) {
          await inbox.deliver(letter);
          if (!agents.isSuspended(letter.agent)) this.#drop((held) => held === letter);
        }
      },
    });
  }

  /** Says whether it took the letter. One that it has no room for stays with its sender. */
  hold(letter: Held): boolean {
    const held = this.#held.get();
    if (held.some(({ id, agent }) => id === letter.id && agent === letter.agent)) return true;
    if (held.length >= MAX_HELD) return false;

    this.#held.set([...held, letter]);
    return true;
  }

  #next(): Held | undefined {
    return this.#held.get().find(({ agent }) => !this.#agents.isSuspended(agent));
  }

  #drop(matches: (letter: Held) => boolean): void {
    this.#held.set(this.#held.get().filter((letter) => !matches(letter)));
  }
}
