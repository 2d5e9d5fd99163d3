import { RpcTarget } from "cloudflare:workers";
import { Problem } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import { earliest } from "../../core/time.ts";
import type { Services } from "../../durable/account/services.ts";
import type { NeedFollower } from "../../notify/rules/index.ts";
import { carryDraft } from "../rules/anchors.ts";
import { type DraftEdit, type DraftEntry, withoutCode } from "../rules/draft.ts";
import {
  type Content,
  codeExpiresAt,
  type Ending,
  expiresAt,
  isOver,
  type Launch,
  launchEvent,
  type Opening,
} from "../rules/launch.ts";
import { launchNeeds } from "../rules/needs.ts";
import { Drafts } from "./drafts.ts";

const MAX_LAUNCHES = 100;

export interface Saved {
  launch: Launch;
  draft: DraftEntry[];
}

/** The changes that this user's agents have asked them to look at. Content comes and goes as JSON. */
export class Launches extends RpcTarget {
  readonly #services: Services;
  readonly #drafts: Drafts;
  readonly #noteNeeds: (by?: string) => void;

  constructor(services: Services, needs: NeedFollower) {
    super();
    this.#services = services;
    this.#drafts = new Drafts(services.state.drafts);
    this.#noteNeeds = needs.follow("launches", () => launchNeeds(this.#all()));

    services.scheduler.add({
      name: "expire launches",
      dueAt: () => earliest(this.#all().flatMap((launch) => [expiresAt(launch), codeExpiresAt(launch)])),
      run: async () => this.#expire(),
    });
    services.agents.onRevoke(({ agent }) => {
      for (const launch of this.#all()) if (launch.agent.name === agent.name) this.#delete(launch.id);
    });
  }

  /** Opening the same thing again gives the same review, until the agent has had its final result. */
  open(opening: Opening, content: string, draft: DraftEntry[]): { id: string; isNew: boolean } {
    const same = this.#all().find(
      (one) => one.digest === opening.digest && one.agent.name === opening.agent.name && !one.collected,
    );
    if (same) return { id: same.id, isNew: false };

    this.#makeRoom();
    const id = `review_${randomId()}`;
    this.#drafts.edit(
      id,
      draft.map((entry) => ({ entry })),
    );
    this.#services.state.launchContents.set(id, content);
    this.#put({ ...opening, id, createdAt: Date.now(), revision: 0 });

    return { id, isNew: true };
  }

  get(id: string): Saved | undefined {
    const launch = this.#services.state.launches.get(id);

    return launch && { launch, draft: this.#drafts.get(id) };
  }

  collected(id: string): void {
    const launch = this.#services.state.launches.get(id);
    if (launch && isOver(launch)) this.#put({ ...launch, collected: true });
  }

  content(id: string): string | undefined {
    return this.#services.state.launchContents.get(id);
  }

  /** Notes that were made on an earlier head, in a tab that had not caught up, are outdated, since their lines may differ. */
  edit(id: string, headSha: string | undefined, edits: DraftEdit[]): Saved {
    const launch = this.#underWay(id);
    const isBehind = headSha !== launch.pull?.headSha;
    const adjusted = edits.map(({ entry, removed }) => ({
      entry: isBehind && entry.type === "note" && entry.lines ? { ...entry, outdated: true } : entry,
      removed: removed || (isBehind && entry.type === "seen"),
    }));

    this.#drafts.edit(id, adjusted);
    return this.#revise(launch);
  }

  /** `revision` is the draft that the person had in front of them. */
  check(id: string, revision: number): Saved {
    const launch = this.#underWay(id);
    if (launch.revision !== revision) {
      throw new Problem("refused", "The notes were changed in another tab. Look them over, then finish again.");
    }

    return { launch, draft: this.#drafts.get(id) };
  }

  finish(id: string, revision: number, ending: Ending): void {
    this.check(id, revision);
    this.end(id, ending);
  }

  end(id: string, ending: Ending): void {
    const launch = this.#services.state.launches.get(id);
    if (!launch || isOver(launch)) return;

    this.#put({ ...launch, ending: { ...ending, at: Date.now() } });
    this.#services.inbox.post(launchEvent(launch, { expired: false }));
  }

  /** Takes up a paused review again. Where the agent does so, it has answered what it was asked, and that is dropped. */
  resume(id: string, { answered }: { answered: boolean }): void {
    const launch = this.#services.state.launches.get(id);
    if (!launch?.ending || isOver(launch)) return;

    if (answered && launch.ending.how === "discuss") {
      const wasAsked = (entry: DraftEntry): boolean =>
        entry.type === "message" || (entry.type === "note" && entry.kind === "DISCUSS");
      this.#drafts.replace(
        id,
        this.#drafts.get(id).filter((entry) => !wasAsked(entry)),
      );
    }
    this.#revise({ ...launch, ending: undefined });
  }

  /** Shows another head of the pull request, and carries the draft over to it. */
  moveTo(id: string, content: string): void {
    const launch = this.#underWay(id);
    const before: Content = JSON.parse(this.#services.state.launchContents.get(id) ?? "");
    const { headSha, files }: Content = JSON.parse(content);
    if (!launch.pull || !headSha || headSha === before.headSha) return;

    this.#drafts.replace(id, carryDraft(this.#drafts.get(id), before.files, files));
    this.#services.state.launchContents.set(id, content);
    this.#revise({ ...launch, pull: { ...launch.pull, headSha } });
  }

  /** The review of this pull request whose wording an agent was last asked to polish. */
  awaitingPolish(agent: string, { repo, number }: PullRef): Saved | undefined {
    const paused = this.#all().filter(({ ending }) => ending?.how === "polish");
    const [latest] = paused
      .filter((launch) => launch.agent.name === agent && launch.repo?.id === repo.id && launch.pull?.number === number)
      .sort((left, right) => (right.ending?.at ?? 0) - (left.ending?.at ?? 0));

    return latest && this.get(latest.id);
  }

  notePolished(id: string, confirmationId: string): void {
    const launch = this.#services.state.launches.get(id);
    if (launch?.ending?.how === "polish") this.#put({ ...launch, ending: { ...launch.ending, confirmationId } });
  }

  #underWay(id: string): Launch {
    const launch = this.#services.state.launches.get(id);
    if (!launch) throw new Problem("not-found", "This review has expired. Ask your agent to open it again.");
    if (launch.ending) throw new Problem("refused", "This review has already gone to your agent.");

    return launch;
  }

  #revise(launch: Launch): Saved {
    const revised = { ...launch, revision: launch.revision + 1, revisedAt: Date.now() };
    this.#put(revised);

    return { launch: revised, draft: this.#drafts.get(launch.id) };
  }

  /** A review gives way to a new one only if the agent has its result, the person did nothing, or it is long over. */
  #makeRoom(): void {
    const oldestFirst = this.#all().sort((left, right) => left.createdAt - right.createdAt);
    if (oldestFirst.length < MAX_LAUNCHES) return;

    const spare =
      oldestFirst.find(({ collected }) => collected) ??
      oldestFirst.find(({ revision, codeDeleted }) => revision === 0 || codeDeleted);
    if (!spare)
      throw new Problem("rate-limited", `Your person has ${MAX_LAUNCHES} reviews under way. Ask them to close some.`);
    this.#drop(spare);
  }

  #expire(): void {
    const now = Date.now();

    for (const launch of this.#all()) {
      if (expiresAt(launch) <= now) this.#drop(launch);
      else if ((codeExpiresAt(launch) ?? Infinity) <= now) this.#deleteCode(launch);
    }
  }

  /** The notes stay, for an agent that comes for them late. */
  #deleteCode(launch: Launch): void {
    this.#services.state.launchContents.delete(launch.id);
    this.#drafts.replace(launch.id, this.#drafts.get(launch.id).map(withoutCode));
    this.#put({ ...launch, codeDeleted: true });
  }

  #put(launch: Launch): void {
    this.#services.state.launches.set(launch.id, launch);
    this.#noteNeeds(launch.agent.login);
    this.#services.scheduler.arm();
  }

  /** An agent may be waiting for a review that the person never finished. */
  #drop(launch: Launch): void {
    this.#delete(launch.id);
    if (!isOver(launch)) this.#services.inbox.post(launchEvent(launch, { expired: true }));
  }

  #delete(id: string): void {
    this.#services.state.launches.delete(id);
    this.#services.state.launchContents.delete(id);
    this.#drafts.replace(id, []);
    this.#noteNeeds();
  }

  #all(): Launch[] {
    return [...this.#services.state.launches.all().values()];
  }
}
