import { RpcTarget } from "cloudflare:workers";
import { log, messageOf } from "../../core/log.ts";
import type { QueuePlace } from "../../core/merge-queue.ts";
import { isProblem, Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote } from "../../core/text.ts";
import { earliest, SECOND } from "../../core/time.ts";
import type { Services } from "../../durable/repository/services.ts";
import { retryAfter } from "../../durable/scheduler.ts";
import type { MemberNews, Ticket } from "../rules/queue/messages.ts";
import { isIdle, nextStep, type Step } from "../rules/queue/next-step.ts";
import type { Member, Queue } from "../rules/queue/records.ts";
import { placesOf, problemDueAt, problemOf } from "../rules/queue/status.ts";
import {
  isBetweenMerges,
  mayMergeAtOnce,
  memberOf,
  withFirst,
  withMember,
  withNews,
} from "../rules/queue/transitions.ts";
import { listedUntil, type QueueView, viewOf } from "../rules/queue/view.ts";
import { QueueRunner } from "./queue-runner.ts";
import { QueueStore, type StoredQueue } from "./stored-queue.ts";

/** A batch's checks end in bursts, and one read covers a burst. */
const HINT_DELAY = SECOND / 4;
const RETRY_GAP = 5 * SECOND;
const MAX_MEMBERS = 1000;

/** The merge queue of each base branch of one repository. Callers have checked who may see or change it. */
export class MergeQueues extends RpcTarget {
  readonly #services: Services;
  readonly #store: QueueStore;

  constructor(services: Services) {
    super();
    this.#services = services;
    this.#store = new QueueStore(services);

    // Each step starts from the alarm, so that the calls between a queue and its members never nest.
    services.scheduler.add({
      name: "merge queues",
      dueAt: () => earliest(this.#store.all().map(dueAt)),
      run: () => Promise.all(this.#store.all().map((queue) => this.#step(queue))),
    });
  }

  /** Puts a member in line, and says whether its caller is to merge it at once. `seenTip` is the base that it was judged on. */
  enter(repo: RepoRef, base: string, member: Member, seenTip: string): boolean {
    this.#store.follow(repo);

    const stored = this.#store.open(repo, base);
    if (stored.get().members.length >= MAX_MEMBERS) {
      throw new Problem(
        "rate-limited",
        `${MAX_MEMBERS} pull requests wait to merge into ${quote(base)}, which is the limit. Try again later.`,
      );
    }

    const queue = withMember(stored.get(), member);
    const atOnce = mayMergeAtOnce(queue, member, seenTip, Date.now());
    const merging = atOnce ? { number: member.number, at: Date.now(), tested: { on: seenTip } } : queue.merging;

    stored.update(() => ({ ...queue, merging }));
    return atOnce;
  }

  /** Puts a layer of a stack in line, if its parent waits there for a batch. Says whether it did. */
  enterAbove(base: string, member: Member): boolean {
    const stored = this.#store.find(base);
    const { members = [], usesBatches } = stored?.get() ?? {};
    const hasParent = members.some(({ number, direct }) => number === member.parent && !direct);
    if (!hasParent || !usesBatches || members.length >= MAX_MEMBERS) return false;

    stored?.update((queue) => withMember(queue, member));
    return true;
  }

  /** Asked as the request to merge leaves. Says whether it is still this member's turn, and keeps it so. */
  clearToSend(ticket: Ticket): boolean {
    const stored = this.#store.find(ticket.base);
    const { merging, paused } = stored?.get() ?? {};
    if (!stored || paused || merging?.number !== ticket.number || !memberOf(stored.get(), ticket)) return false;

    stored.update((queue) => ({ ...queue, merging: { ...merging, at: Date.now(), sent: true } }));
    return true;
  }

  hear(ticket: Ticket, news: MemberNews): void {
    this.#store.find(ticket.base)?.update((queue) => withNews(queue, ticket, news, Date.now()));
  }

  placeOf({ base, number }: Ticket): QueuePlace | undefined {
    const queue = this.#store.find(base)?.get();
    const found = queue && placesOf(queue, Date.now()).find(({ member }) => member.number === number);
    if (!found) return undefined;

    const { member: _, ...place } = found;
    return place;
  }

  /** `listed` leaves out the queues that have been empty for a while. */
  views(repo: RepoRef, which: "all" | "listed"): QueueView[] {
    const now = Date.now();

    return this.#store
      .all()
      .filter((stored) => which === "all" || now < listedUntil(stored.get()))
      .map((stored) => viewOf(repo.name, stored.base, stored.get(), now))
      .sort((left, right) => left.base.localeCompare(right.base));
  }

  /** A check has changed on a commit. Says whether that is a batch's, and so no pull request's. */
  hintCommit(sha: string): boolean {
    const isBatch = (stored: StoredQueue): boolean => stored.get().batches.some((batch) => batch.sha === sha);
    const concerned = this.#store.all().filter((stored) => isBatch(stored) || stored.get().base?.sha === sha);

    for (const stored of concerned) readSoon(stored);
    return concerned.some(isBatch);
  }

  isBetweenMerges(base: string): boolean {
    const stored = this.#store.find(base);

    return stored !== undefined && isBetweenMerges(stored.get());
  }

  /** Our own merge is followed by a read anyway. */
  hintBase(base: string, sha: string): void {
    const stored = this.#store.find(base);
    if (stored && !stored.get().merging && stored.get().base?.sha !== sha) readSoon(stored);
  }

  /** The repository's name, owner or branch rules may have changed. */
  hintRepository(repo: RepoRef): void {
    this.#store.follow(repo);

    for (const stored of this.#store.all()) if (!isIdle(stored.get())) readSoon(stored);
  }

  /** Needs nothing from GitHub. Without `base`, it pauses every queue, and the default branch's even if it has none. */
  pause(repo: RepoRef, base: string | undefined, by: string): string[] {
    const { routes, settings } = this.#services;
    const defaultBranch = settings.knownDefaultBranch();
    const known = new Set([defaultBranch ?? [], this.#store.all().map((stored) => stored.base)].flat());

    const isKnown = base
      ? known.has(base) || routes.numbers(({ baseRef }) => baseRef === base).length > 0
      : known.size > 0;
    if (!isKnown) {
      const advice = "Check the name. To stop every merge, freeze the repository.";
      throw new Problem("not-found", `No pull request into ${base ? quote(base) : repo.name} is known. ${advice}`);
    }

    const bases = base ? [base] : [...known].sort();
    for (const name of bases) {
      this.#store.open(repo, name).update((queue) => ({ ...queue, paused: queue.paused ?? { by, at: Date.now() } }));
      log("queue-paused", { repo: repo.name, base: name, by });
    }
    return bases;
  }

  /** Also makes a stuck batch anew. Gives the bases whose queue was paused or stuck. */
  resume(base: string | undefined, by: string): string[] {
    const chosen = this.#store.all().filter((stored) => base === undefined || stored.base === base);
    const stopped = chosen.filter((stored) => stored.get().paused ?? problemOf(stored.get(), Date.now()));

    for (const stored of stopped) {
      stored.update((queue) => ({ ...queue, paused: undefined }));
      stored.retry();
      log("queue-resumed", { repo: stored.repo.name, base: stored.base, by });
    }
    return stopped.map((stored) => stored.base).sort();
  }

  /** Gives its base. */
  putFirst(number: number, by: string): string {
    const [stored] = this.#memberNumbered(number);

    stored.update((queue) => withFirst(queue, number));
    log("queue-reordered", { repo: stored.repo.name, pr: number, by });
    return stored.base;
  }

  /** Needs nothing from GitHub. Gives its base. */
  takeOut(number: number, by: string): string {
    const [stored, member] = this.#memberNumbered(number);
    const { merging } = stored.get();
    if (merging?.number === number && merging.sent)
      throw new Problem("refused", `The request to merge #${number} has already gone to GitHub.`);

    stored.remove(member, { kind: "removed", detail: `${by} took it out`, isOrder: true });
    return stored.base;
  }

  #memberNumbered(number: number): [StoredQueue, Member] {
    for (const stored of this.#store.all()) {
      const member = stored.get().members.find((candidate) => candidate.number === number);
      if (member) return [stored, member];
    }

    throw new Problem("not-found", `#${number} is not in a merge queue.`);
  }

  /** Each queue backs off by itself, and shows its members why. */
  async #step(stored: StoredQueue): Promise<void> {
    stored.tidy();
    const step = nextStep(stored.get(), Date.now());
    if (step.kind === "wait") return;

    try {
      await new QueueRunner(this.#services, stored).take(step);
      stored.update((queue) => afterSuccess(queue, step));
    } catch (error) {
      stored.update((queue) => withFailure(queue, step, error));
    }

    stored.tidy();
  }
}

function dueAt(stored: StoredQueue): number | undefined {
  const step = nextStep(stored.get(), Date.now());
  if (step.kind !== "wait" || stored.needsTidying()) return 0;

  return earliest([step.until, problemDueAt(stored.get(), Date.now())]);
}

/** A webhook may also be the end of an outage, or the push of a cure, so a step that fails is tried again. */
function readSoon(stored: StoredQueue): void {
  const soon = Date.now() + HINT_DELAY;

  stored.update(({ readAt = 0, failure, ...queue }) => ({
    ...queue,
    readAt: Math.min(readAt, soon),
    failure: failure && { ...failure, retryAt: Math.min(failure.retryAt, soon + RETRY_GAP) },
  }));
}

/** A read between two tries of a step that fails is no sign that it will work. */
function afterSuccess(queue: Queue, { kind }: Step): Queue {
  const { failure } = queue;
  const stillFails = failure && failure.step !== kind && failure.step === nextStep(queue, Date.now()).kind;

  return stillFails ? queue : { ...queue, failure: undefined };
}

function withFailure(queue: Queue, { kind }: Step, error: unknown): Queue {
  const count = (queue.failure?.count ?? 0) + 1;
  const refused = (kind === "build" || kind === "open") && isProblem(error, "forbidden", "refused");
  const failure = { step: kind, count, since: queue.failure?.since ?? Date.now(), message: messageOf(error), refused };

  return {
    ...queue,
    readAt: kind === "read" ? undefined : queue.readAt,
    failure: { ...failure, retryAt: retryAfter(error, count).retryAt },
  };
}
