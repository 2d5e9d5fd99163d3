import type { Files } from "./branch.ts";
import { fn, GADGETS, lines, policy } from "./project.ts";
import type { Pull } from "./pull.ts";
import { type Change, openChange, type Stage } from "./work.ts";

const PRICE = "src/price.js";
const RECEIPT = "src/receipt.js";
/** How long the culprit stays on the board before its agent fixes it. */
const FIX_SECONDS = 30;

const price = (name: string): string => fn(`${name}(cents)`, "return (cents / 100).toFixed(2);");
const receipt = (name: string): string =>
  lines(`import { ${name} } from "./price.js";`, "", fn("receipt(order)", `return ${name}(order.total);`).trimEnd());

/** What the base is set to first, so that the story can come round again, and in an earlier version's repository. */
const before: Files = { ...policy, [PRICE]: price("format"), [RECEIPT]: fn("receipt(order)", "return order.total;") };

interface Queued extends Omit<Change, "repo"> {
  /** What its agent pushes once it is ejected. */
  fixed?: string;
}

/** In the order of the line. Each passes CI alone, but the receipt imports the name that one ahead of it renames. */
const changes: Queued[] = [
  {
    title: "Show a gadget's weight in grams",
    author: "bob/codex",
    path: "src/weight.js",
    first: fn("grams(gadget)", "return Math.round(gadget.kilograms * 1000);"),
  },
  {
    title: "Hide gadgets that are discontinued",
    author: "carol/cursor",
    path: "src/listed.js",
    first: fn("isListed(gadget)", "return !gadget.discontinued;"),
  },
  { title: "Rename format to formatPrice", author: "bob/claude", path: PRICE, first: price("formatPrice") },
  {
    title: "Mark new arrivals",
    author: "carol/cursor",
    path: "src/arrivals.js",
    first: fn("isNew(gadget)", "return gadget.daysListed < 14;"),
  },
  {
    title: "Format the total on receipts",
    author: "carol/pi",
    path: RECEIPT,
    first: receipt("format"),
    fixed: receipt("formatPrice"),
  },
  {
    title: "Limit an order to ten of each gadget",
    author: "bob/codex",
    path: "src/limit.js",
    first: fn("allowed(quantity)", "return Math.min(quantity, 10);"),
  },
];

interface Status {
  ready: boolean;
  blockers: { code: string }[];
  queue?: object;
}

const isBlockedBy = ({ blockers }: Status, ...codes: string[]): boolean =>
  blockers.some(({ code }) => codes.includes(code));
const hasEnded = (status: Status): boolean => isBlockedBy(status, "merged", "closed");

/** One of the story's pull requests, on its way through the queue. */
class Member {
  readonly #stage: Stage;
  readonly #change: Queued;
  readonly #pull: Pull;

  constructor(stage: Stage, change: Queued, pull: Pull) {
    this.#stage = stage;
    this.#change = change;
    this.#pull = pull;
  }

  async passCi(): Promise<void> {
    await this.#until(({ ready }) => ready, 1);
  }

  async enterQueue(): Promise<void> {
    await this.#call("pr_monitor", { action: "start", autoMerge: true });
    await this.#until(({ queue }) => queue !== undefined, 0.2);
  }

  async land(): Promise<void> {
    const { path, fixed } = this.#change;

    if (fixed && (await this.#until((status) => isBlockedBy(status, "queue-failed"), 2))) {
      await this.#stage.pause(FIX_SECONDS);
      await this.#call("pr_stabilize", { force: true });
      await this.#pull.push({ [path]: fixed }, "Import formatPrice under its new name");
    }

    await this.#until(hasEnded, 5);
  }

  /** False if the pull request ends first. There is no deadline, since the user may pause the queue. */
  async #until(condition: (status: Status) => boolean, everySeconds: number): Promise<boolean> {
    for (;;) {
      const status = await this.#call<Status>("pr_status", {});
      if (condition(status) || hasEnded(status)) return !hasEnded(status);

      await this.#stage.pause(everySeconds);
    }
  }

  #call<Result>(tool: string, input: Record<string, unknown>): Promise<Result> {
    return this.#stage.call(this.#change.author, tool, { ...this.#pull.ref, ...input });
  }
}

/** The first was tested on the base's tip, and merges at once. The rest make a batch, which fails. */
export async function playQueueStory(stage: Stage): Promise<void> {
  await stage.cast.actor("alice").branch("main", GADGETS).push(before, "Start on prices and receipts");

  const members: Member[] = [];
  for (const change of changes) {
    members.push(new Member(stage, change, await openChange(stage, { ...change, repo: GADGETS })));
  }

  for (const member of members) await member.passCi();
  for (const member of members) await member.enterQueue();
  await Promise.all(members.map((member) => member.land()));
}
