import type { InboxEvent, InboxPage } from "../../../worker/contract.ts";
import type { Input } from "../../local/connection.ts";
import { isForAll, isForReviewer } from "../../local/inbox.ts";
import { claimSubject, DUTY, subjectChange, subjectOf } from "../../local/subjects.ts";
import type { Message } from "../message-queue.ts";
import type { Owners } from "./owners.ts";
import type { InboxPosition } from "./position.ts";

/** A result of `pr_wait`. */
interface Waited {
  events?: InboxEvent[];
  launchId?: string;
  status?: string;
}

/** One conversation's share of the agent's inbox. */
export class Subscription {
  readonly #owners: Owners;
  readonly #save: (position: InboxPosition) => void;
  #position: InboxPosition;
  #received: number | undefined;
  #unsorted: InboxEvent[] = [];
  /** The ids of events that the model has fetched itself. */
  readonly #fetched = new Set<number>();

  constructor(position: InboxPosition, owners: Owners, save: (position: InboxPosition) => void) {
    this.#position = position;
    this.#owners = owners;
    this.#save = save;
  }

  /** Where to read on from. With nothing to catch up on, that is undefined, which means now. */
  get cursor(): number | undefined {
    const starts = Object.values(this.#position.subjects);
    if (this.#received !== undefined || starts.length === 0) return this.#received;

    return Math.max(this.#position.cursor ?? 0, Math.min(...starts));
  }

  get monitors(): string[] {
    return this.#held().flatMap((subject) => this.#position.pulls[subject] ?? []);
  }

  get onDuty(): boolean {
    return this.#held().includes(DUTY);
  }

  follow(subject: string, since: number, pr?: string): void {
    const { conversation, subjects, pulls } = this.#position;
    this.#owners.take(subject, conversation);

    this.#position = {
      ...this.#position,
      subjects: { ...subjects, [subject]: since },
      pulls: pr ? { ...pulls, [subject]: pr } : pulls,
    };
    this.#save(this.#position);
  }

  drop(matches: (subject: string) => boolean): void {
    this.#forget(matches);
    this.#save(this.#position);
  }

  /** Saves how far it has read, so that a quiet week is not taken for a gap when the conversation is resumed. */
  suspend(): void {
    const hasRead = this.#received !== undefined && this.#unsorted.length === 0;
    if (hasRead && this.#held().length > 0) this.#save({ ...this.#position, cursor: this.#received });
  }

  /** For a conversation that will never come back, so that its claims' events go to the one on duty. */
  abandon(): void {
    for (const subject of this.#held()) this.#owners.release(subject);
  }

  /** `before` is the cursor as it was when the call began. */
  noteCall(tool: string, input: Input, result: string, before: number): void {
    const change = subjectChange(tool, input, result);
    if (change && "drop" in change) this.drop(change.drop);
    else if (change) this.follow(change.follow, change.cursor ?? before, change.pr);

    if (tool === "pr_wait") this.#noteWait(JSON.parse(result));
  }

  receive({ events, cursor }: InboxPage): void {
    // A cursor goes back only when the server has lost its data, and then the ids start again.
    if (cursor < (this.cursor ?? 0)) {
      const subjects = Object.keys(this.#position.subjects).map((subject) => [subject, cursor]);
      this.#position = { ...this.#position, subjects: Object.fromEntries(subjects) };
    }

    this.#unsorted.push(...events);
    this.#received = cursor;
  }

  /**
   * Picks this conversation's events from those received. An event can overtake the result of the call that caused
   * it, so this is for when the agent is idle and no call is under way.
   */
  collect(): Message | undefined {
    const own = this.#unsorted.splice(0).filter((event) => this.#isOwn(event));
    if (own.length === 0) return undefined;

    const finished = own.filter((event) => event.last || event.kind === "watch").map(subjectOf);
    this.#forget((subject) => finished.includes(subject));
    this.#position = { ...this.#position, cursor: this.#received };

    const unseen = own.filter((event) => !this.#fetched.delete(event.id));
    if (unseen.length > 0) return { text: unseen.map((event) => event.text).join("\n\n"), details: this.#position };

    this.#save(this.#position);
    return undefined;
  }

  /** What the model has waited for itself must not wake it as well. */
  #noteWait({ events = [], launchId, status }: Waited): void {
    for (const { id, kind } of events) if (kind !== "state") this.#fetched.add(id);
    if (launchId && status !== "waiting") this.drop((subject) => subject.endsWith(`:${launchId}`));
  }

  #isOwn(event: InboxEvent): boolean {
    if (isForAll(event)) return this.#held().length > 0;

    const subject = this.#subjectOf(event);
    const since = this.#position.subjects[subject];
    return since !== undefined && event.id > since && this.#holds(subject);
  }

  /** Once a conversation has claimed a pull request, it has the context for all that follows. Until then, duty does. */
  #subjectOf(event: InboxEvent): string {
    if (!isForReviewer(event) || event.kind === "review-requested") return subjectOf(event);

    const claim = claimSubject(event.pr);
    return claim in this.#position.subjects || this.#owners.of(claim) ? claim : DUTY;
  }

  #held(): string[] {
    return Object.keys(this.#position.subjects).filter((subject) => this.#holds(subject));
  }

  /** True unless another conversation has taken the subject over since. */
  #holds(subject: string): boolean {
    const { conversation } = this.#position;
    return (this.#owners.of(subject) ?? conversation) === conversation;
  }

  #forget(matches: (subject: string) => boolean): void {
    const { subjects, pulls } = this.#position;
    const kept = <Value>(record: Record<string, Value>): Record<string, Value> =>
      Object.fromEntries(Object.entries(record).filter(([subject]) => !matches(subject)));

    this.#position = { ...this.#position, subjects: kept(subjects), pulls: kept(pulls) };
  }
}
