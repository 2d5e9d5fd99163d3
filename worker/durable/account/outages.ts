import type { Agents } from "../../auth/state/agents.ts";
import { isSameOutage, noticeAt, type Outage, outageText } from "../../core/outage.ts";
import type { ObjectContext } from "../base-object.ts";
import type { Collection } from "../store.ts";
import type { Notice } from "./events.ts";

/** Tells each agent of an outage once, however many of its monitors and watches run into it. */
export class Outages {
  readonly #post: (notice: Notice) => void;
  readonly #toldAt: Collection<number>;
  /** The agents whose access GitHub cannot be asked about, so that no event can be delivered to them. */
  readonly #unproven: Collection<Outage>;

  constructor({ store }: ObjectContext, agents: Agents, post: (notice: Notice) => void) {
    this.#post = post;
    this.#toldAt = store.collection("outage-told-at");
    this.#unproven = store.collection("unproven");

    agents.onRevoke(({ agent }) => this.delivered(agent.name));
  }

  tell(agent: string, outage: Outage): void {
    if (isSameOutage(outage, this.#toldAt.get(agent))) return;

    this.#toldAt.set(agent, Date.now());
    this.#post({ id: `outage-${outage.since}`, agent, kind: "outage", text: `[Pullwire] ${outageText(outage)}` });
  }

  unproven(agent: string, retryAt: number | undefined): void {
    const outage = { since: this.#unproven.get(agent)?.since ?? Date.now(), retryAt };

    this.#unproven.set(agent, outage);
    if (Date.now() >= noticeAt(outage)) this.tell(agent, outage);
  }

  proven(agent: string): void {
    this.#unproven.delete(agent);
  }

  /** The agent has seen events flow again, so the next outage is news. */
  delivered(agent: string): void {
    this.proven(agent);
    this.#toldAt.delete(agent);
  }

  /** Why the agent gets no events now, if that is so. */
  delay(agent: string): string | undefined {
    const outage = this.#unproven.get(agent);

    return outage && Date.now() >= noticeAt(outage) ? outageText(outage) : undefined;
  }
}
