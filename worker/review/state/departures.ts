import { agentName, sameAgent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { unless } from "../../core/problem.ts";
import { withoutRequestsFor } from "../../core/snapshot-edits.ts";
import { list, sameName } from "../../core/text.ts";
import { accountOf, githubAsApp } from "../../durable/env.ts";
import { Outbox } from "../../durable/outbox.ts";
import type { PullModule } from "../../durable/pull-request/pull.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import type { Cell } from "../../durable/store.ts";
import { withdrawRequests } from "../../github/reviews.ts";
import { withDeparture } from "../rules/departures.ts";
import { type Duty, dutiesOf } from "../rules/duties.ts";
import { withoutRequests } from "../rules/new-requests.ts";
import { departureNotices } from "../rules/notices.ts";
import type { Request, ReviewFacts } from "../rules/records.ts";
import { abandonedRequests, openRequests } from "../rules/requests.ts";
import { verdictsAt } from "../rules/rounds.ts";
import type { ReviewState } from "./review-state.ts";

/** Agents of one user that can no longer review here. */
export interface Leaving {
  userId: number;
  names: string[];
  /** The user's agents that still can. */
  remaining: string[];
}

/** Tells each reviewer's account what waits for it, and ends that wait when the account says that the reviewer has left. */
export class Departures implements PullModule {
  readonly #services: Services;
  readonly #reviewState: ReviewState;
  readonly #noted: Cell<Record<string, Duty>>;
  readonly #notes: Outbox<{ userId: number; duty?: Duty }>;
  readonly #pending: Cell<Leaving[]>;
  readonly #hasReplaced: Cell<boolean>;

  constructor(services: Services, reviewState: ReviewState) {
    const { pull } = services;
    const { store, scheduler } = pull.objectContext;
    this.#services = services;
    this.#reviewState = reviewState;
    this.#noted = store.cell("review-duties", {});
    this.#pending = store.cell("review-departures", []);
    this.#hasReplaced = store.cell("review-replaced", false);
    this.#notes = new Outbox(pull.objectContext, "review duties", (note) =>
      accountOf(pull.env, note).reviews.note(pull.ref, note.duty),
    );

    scheduler.add({
      name: "reviewer departures",
      dueAt: () => (this.#pending.get().length > 0 ? 0 : undefined),
      run: async () => this.#takePending(),
    });
    scheduler.add({
      name: "withdraw review requests",
      dueAt: () => (this.#hasReplaced.get() ? 0 : undefined),
      run: () => pull.lock.run(() => this.#withdraw()),
    });
    pull.join(this);
  }

  /** Leaves the work to the alarm. An account tells many pull requests, and calls back to it would nest. */
  add(leaving: Leaving): void {
    if (!this.#services.pull.reader.snapshot) return;

    this.#pending.set([...this.#pending.get(), leaving]);
    this.#services.pull.objectContext.scheduler.arm();
  }

  flush(): Promise<void> {
    return this.#notes.flush();
  }

  reconcile(evaluation: Evaluation): undefined {
    this.#note(dutiesOf({ ...evaluation, records: this.#reviewState.records }));
    this.#hasReplaced.set(replacedRequests({ ...evaluation, records: this.#reviewState.records }).length > 0);
  }

  gone(): void {
    this.#note({});
  }

  #note(duties: Record<string, Duty>): void {
    const noted = this.#noted.get();
    this.#noted.set(duties);

    for (const user of Object.keys({ ...noted, ...duties })) {
      const duty = duties[user];
      if (JSON.stringify(duty) !== JSON.stringify(noted[user]))
        this.#notes.send(user, { userId: Number(user), duty }, "duty");
    }
  }

  #takePending(): void {
    for (const leaving of this.#pending.get()) this.#take(leaving);
    this.#pending.set([]);
  }

  #take({ userId, names, remaining }: Leaving): void {
    const login = this.#noted.get()[userId]?.login;
    if (!login) return;

    const user = { userId, login };
    const before = this.#reviewState.facts();
    const { selfReviewers } = before.records;
    const last = remaining.every((name) => selfReviewers.some((other) => sameAgent(other, { ...user, name })));

    const agents = names.map((name) => ({ ...user, name }));
    const records = agents.map((agent) => ({ agent, at: before.now, last })).reduce(withDeparture, before.records);
    const notices = departureNotices(before, { ...before, records });

    for (const notice of notices) this.#reviewState.tell(notice);
    this.#reviewState.keep(records);
    if (notices.length === 0) return;

    this.#services.timeline.add({
      kind: "review-abandoned",
      detail: `${list(agents.map(agentName))} can no longer review`,
    });
  }

  async #withdraw(): Promise<void> {
    const { env, ref, reader } = this.#services.pull;
    const facts = this.#reviewState.facts();
    const replaced = replacedRequests(facts);
    const isStillAsked = (login: string): boolean => openRequests(facts).some((open) => sameName(open.login, login));
    const logins = replaced.flatMap(({ login, keptFor }) => (keptFor || isStillAsked(login) ? [] : login));

    if (logins.length > 0) {
      await unless(["refused", "forbidden", "not-found"], withdrawRequests(githubAsApp(env, ref.repo), ref, logins));
      reader.apply(withoutRequestsFor(logins));
    }
    this.#reviewState.keep(withoutRequests(this.#reviewState.records, replaced));
  }
}

/** An abandoned request keeps holding the merge until another reviewer is asked, or has reviewed this head. */
function replacedRequests(facts: ReviewFacts): Request[] {
  const abandoned = abandonedRequests(facts).flatMap(({ made }) => made ?? []);
  const isAnswered = ({ at }: Request): boolean =>
    verdictsAt(facts.records, facts.pull.headSha).some((verdict) => verdict.at >= at);

  return openRequests(facts).some(({ forPerson }) => !forPerson) ? abandoned : abandoned.filter(isAnswered);
}
