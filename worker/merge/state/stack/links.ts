import { RpcTarget } from "cloudflare:workers";
import type { Evaluation } from "../../../core/evaluation.ts";
import type { PullRef } from "../../../core/reference.ts";
import { parentOf } from "../../../core/stack.ts";
import { pullRequestOf } from "../../../durable/env.ts";
import type { Outbox } from "../../../durable/outbox.ts";
import type { Services } from "../../../durable/pull-request/services.ts";
import type { StackMessage } from "../../rules/stack/links.ts";

/** What the pull requests of a stack tell each other. None of it costs a request to GitHub. */
export class StackLinks extends RpcTarget {
  readonly #services: Services;
  readonly #outbox: Outbox<StackMessage>;

  constructor(services: Services) {
    super();
    const { env, state, pull } = services;
    this.#services = services;

    this.#outbox = state.stackMessages((message) => {
      const to = { repo: pull.ref.repo, number: message.to };
      return pullRequestOf(env, to).stack.hear(to, pull.ref.number, message);
    });
  }

  hear(ref: PullRef, from: number, message: StackMessage): void {
    const { state, pull } = this.#services;
    const [links, layer] = [state.stackLinks.get(), state.layer.get()];
    pull.adopt(ref);

    if (message.kind === "child") {
      const others = links.children.filter((number) => number !== from);
      const children = message.isChild ? [...others, from].sort((left, right) => left - right) : others;
      state.stackLinks.set({ ...links, children });
    } else if (layer?.parent === from && !layer.landing) state.layer.set({ ...layer, invitedTo: message.base });

    pull.byAlarm("reconcile");
  }

  /** For a child: how this branch came from one commit to another. One read serves all who ask. */
  async moveBetween(ref: PullRef, from: string, to: string): Promise<"forward" | "rewritten" | "restacked"> {
    const { state, pull } = this.#services;
    pull.adopt(ref);
    if (pull.reader.snapshot?.headSha !== to) await pull.reader.read();

    const { commits, headSha } = pull.facts().pull;
    const has = (wanted: string | undefined): boolean => commits.some(({ sha }) => sha === wanted);
    if (headSha === to && has(from)) return "forward";

    return has(state.stackLinks.get().rebasedTo) ? "restacked" : "rewritten";
  }

  reconcile(evaluation: Evaluation): undefined {
    const { state } = this.#services;
    this.#tellParent(parentOf(evaluation));

    // GitHub rebases the layers of its own stacks as each lands, so no batch can have tested those heads.
    const entry = evaluation.pull.nativeStack ? undefined : state.queueEntry.get();
    const links = state.stackLinks.get();
    if (!entry || entry.atOnce || entry.direct || links.children.length === 0) return;

    const invited = `${entry.enteredAt} ${links.children}`;
    if (invited === links.invited) return;

    state.stackLinks.set({ ...links, invited });
    for (const to of links.children) this.#send({ kind: "invitation", to, base: entry.base });
  }

  gone(): void {
    this.#tellParent(undefined);
  }

  #tellParent(parent: number | undefined): void {
    const { state } = this.#services;
    const links = state.stackLinks.get();
    if (parent === links.parent) return;

    state.stackLinks.set({ ...links, parent });
    if (links.parent) this.#send({ kind: "child", to: links.parent, isChild: false });
    if (parent) this.#send({ kind: "child", to: parent, isChild: true });
  }

  #send(message: StackMessage): void {
    this.#outbox.send(String(message.to), message, message.kind);
  }
}
