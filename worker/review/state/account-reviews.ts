import { RpcTarget } from "cloudflare:workers";
import type { Caller } from "../../core/agent.ts";
import { unless } from "../../core/problem.ts";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import { sameName } from "../../core/text.ts";
import { earliest } from "../../core/time.ts";
import type { Services } from "../../durable/account/services.ts";
import { pullRequestOf } from "../../durable/env.ts";
import { Outbox } from "../../durable/outbox.ts";
import type { Collection } from "../../durable/store.ts";
import type { Duty } from "../rules/duties.ts";
import type { Leaving } from "../rules/records.ts";

interface Listed extends Duty {
  pull: PullRef;
  /** The agents that could take it when last looked at. */
  able: string[];
  /** The agents that have lost access to the repository. */
  barred: string[];
}

function isFor({ working, asked, anyAsked }: Duty, name: string): boolean {
  return anyAsked || [...working, ...asked].some((other) => sameName(other, name));
}

/** The reviews that wait for the user's agents. It tells each pull request when such an agent can no longer review. */
export class ReviewList extends RpcTarget {
  readonly #services: Services;
  readonly #listed: Collection<Listed>;
  readonly #departures: Outbox<{ pull: PullRef; leaving: Leaving }>;

  constructor(services: Services) {
    super();
    const { objectContext, agents } = services;
    this.#services = services;
    this.#listed = objectContext.store.collection("reviews");
    this.#departures = new Outbox(objectContext, "reviewer departures", ({ pull, leaving }) =>
      pullRequestOf(objectContext.env, pull).reviews.leave(leaving),
    );

    objectContext.scheduler.add({
      name: "check reviewers",
      dueAt: () => this.#dueAt(),
      run: () => this.#checkAccess(),
    });
    agents.onRevoke((caller) => this.#update(this.#all(), caller));
    agents.onNewToken(() => this.#update(this.#all()));
  }

  /** Without a duty, the pull request no longer waits for any of the user's agents. */
  note(pull: PullRef, duty: Duty | undefined): void {
    if (duty) this.#update([{ ...duty, pull, able: duty.working, barred: [] }]);
    else this.#listed.delete(pullKey(pull));
  }

  /** The pull requests that may wait for this agent, among those that it may see. */
  async of(name: string): Promise<PullRef[]> {
    const pulls = this.#all().flatMap((listed) => (isFor(listed, name) ? listed.pull : []));
    const access = await Promise.all(pulls.map(({ repo }) => this.#services.access.checkRef(name, repo)));

    return pulls.filter((_, index) => access[index]);
  }

  #all(): Listed[] {
    return [...this.#listed.all().values()];
  }

  /** Needs nothing from GitHub. An agent that was just `revoked` may have signed in since the last look. */
  #update(entries: Listed[], revoked?: Caller): void {
    const { agents } = this.#services;
    const writers = agents.all().flatMap(({ agent, scopes }) => (scopes.includes("write") ? agent.name : []));

    const messages = entries.flatMap((listed) => {
      const { pull, barred } = listed;
      const remaining = writers.filter((name) => !barred.includes(name) && agents.reaches(name, pull.repo));
      const able = remaining.filter((name) => isFor(listed, name));
      this.#listed.set(pullKey(pull), { ...listed, able });

      const before = revoked && couldTake(revoked, listed) ? [...listed.able, revoked.agent.name] : listed.able;
      const names = [...new Set(before)].filter((name) => !able.includes(name));
      for (const name of names) if (listed.working.includes(name) && agents.get(name)) this.#tellEnded(name, pull);

      const leaving = { userId: listed.userId, names, remaining };
      return names.length > 0 ? { lane: pullKey(pull), message: { pull, leaving } } : [];
    });

    this.#departures.sendAll(messages);
  }

  /** It names no repository, which the agent may no longer see. */
  #tellEnded(agent: string, { repo, number }: PullRef): void {
    const text = `[Review] Your review of #${number} has ended: you can no longer write to its repository. Stop, and tell your user.`;

    this.#services.inbox.post({
      id: randomId(),
      agent,
      kind: "review-released",
      text,
      pull: { repoId: repo.id, number },
    });
  }

  /** A suspended agent's access cannot be asked about until its person signs in. */
  #provable(): { agent: string; pull: PullRef; repo: RepoRef }[] {
    return this.#all()
      .flatMap(({ pull, able }) => able.map((agent) => ({ agent, pull, repo: pull.repo })))
      .filter(({ agent }) => !this.#services.agents.isSuspended(agent));
  }

  #dueAt(): number | undefined {
    return earliest(this.#provable().map(({ agent, repo }) => this.#services.access.provenUntil(agent, repo.name)));
  }

  async #checkAccess(): Promise<void> {
    const { access } = this.#services;
    const wanted = this.#provable();
    const renewal = access.renew(wanted);

    const checks = wanted.map(async ({ agent, pull, repo }) => {
      const held = await unless(["unauthorized"], access.checkRef(agent, repo));
      const writes = held && (await access.mayKeepWriting(agent, held));
      const listed = this.#listed.get(pullKey(pull));
      if (!listed || writes) return;

      this.#listed.set(pullKey(pull), { ...listed, barred: [...listed.barred, agent] });
    });

    // All of a login's agents lose access together, and that is one piece of news.
    await Promise.allSettled([renewal, ...checks]);
    this.#update(this.#all());
    await Promise.all(checks);
  }
}

function couldTake({ agent, scopes, repos }: Caller, listed: Listed): boolean {
  const reaches = repos?.some((name) => sameName(name, listed.pull.repo.name)) ?? true;

  return reaches && scopes.includes("write") && isFor(listed, agent.name) && !listed.barred.includes(agent.name);
}
