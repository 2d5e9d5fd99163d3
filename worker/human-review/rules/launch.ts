import type { Agent } from "../../core/agent.ts";
import type { RepoRef } from "../../core/reference.ts";
import { DAY } from "../../core/time.ts";
import type { ShownFile } from "./change.ts";
import type { Verdict } from "./own-review.ts";
import type { Range, Step, StepPlan } from "./story.ts";

const CODE_KEPT_FOR = DAY;
const KEPT_FOR = 30 * DAY;

/** What the review screen shows. */
export interface Content {
  /** The commit that is shown, on a pull request. */
  headSha?: string;
  files: ShownFile[];
  /** Present for a guided walk, and kept so that the walk can be built again on a new head. */
  plan?: StepPlan[];
  steps?: Step[];
  /** The lines to open at. */
  focus?: Range & { path: string };
}

/** How the person left the review. After `discuss` and `polish` it can go on; the others end it. */
export type Ending =
  | { how: "sent" | "closed" | "discuss" }
  | { how: "polish"; verdict: Verdict; confirmationId?: string }
  | { how: "posted"; verdict: Verdict; url?: string };

export interface Opening {
  agent: Agent;
  title: string;
  /** Where the code was read from GitHub, and not uploaded. */
  repo?: RepoRef;
  pull?: { number: number; headSha: string; url: string };
  /** Of all that the agent passed, so that a retry finds its launch. */
  digest: string;
}

/** A review that an agent has asked of its person. */
export interface Launch extends Opening {
  id: string;
  createdAt: number;
  /** Counts the changes to the draft. */
  revision: number;
  revisedAt?: number;
  ending?: Ending & { at: number };
  /** Whether the agent has fetched the result of a review that is over. */
  collected?: boolean;
  codeDeleted?: boolean;
}

export function isOver({ ending }: Launch): boolean {
  return ending !== undefined && ending.how !== "discuss" && ending.how !== "polish";
}

/** Names one pause, so that a call which is repeated late cannot pass over the questions of the next. */
export function continuationOf({ id, revision }: Launch): string {
  return `${id}.${revision}`;
}

export function expiresAt({ createdAt, revisedAt = createdAt, ending }: Launch): number {
  return (ending?.at ?? revisedAt) + KEPT_FOR;
}

export function codeExpiresAt(launch: Launch): number | undefined {
  return launch.ending && isOver(launch) && !launch.codeDeleted ? launch.ending.at + CODE_KEPT_FOR : undefined;
}

/** A launch is anything that waits for a person: a review, or a confirmation. Its id says which. */
export type LaunchKind = "review" | "confirm";

export function kindOfLaunch(id: string): LaunchKind {
  return id.startsWith("confirm_") ? "confirm" : "review";
}

function launchUrl(origin: string, id: string): string {
  return `${origin}/${kindOfLaunch(id)}/${id}`;
}

/** What an agent is told while its person has not answered. `opened` means that they have not had the link yet. */
export interface Waiting {
  status: "opened" | "waiting";
  launchId: string;
  url: string;
  next: string;
}

export function waiting(origin: string, launchId: string, status: Waiting["status"]): Waiting {
  const verb = kindOfLaunch(launchId) === "confirm" ? "Nothing is done until they confirm. " : "";
  const next =
    status === "opened"
      ? `Give your person this url. ${verb}Then call pr_wait {launchId}.`
      : `Your person has not answered yet. ${verb}Call pr_wait {launchId} again.`;

  return { status, launchId, url: launchUrl(origin, launchId), next };
}
