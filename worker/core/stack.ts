import { z } from "zod";
import type { Context } from "./context.ts";
import { endedBase, isLongLived } from "./ended-base.ts";
import type { Blocker } from "./reason.ts";
import type { Snapshot } from "./snapshot.ts";
import { quote } from "./text.ts";

const sha = z.string();

/** Where a head's own commits begin, and what it holds of its parent that its base does not. */
const forkSchema = z.object({
  headSha: sha,
  /** The last commit that is not its own. */
  sha,
  /** Why its base lacks that commit, if it does. `restacked` is Pullwire's own rebase of the parent. */
  cause: z.enum(["rewritten", "restacked", "squashed"]).optional(),
  /** The files that the commits up to there change. */
  paths: z.array(z.string()),
  /** Set where one of those has been changed since. A plain merge could then conflict, or undo that change. */
  overlaps: z.boolean(),
  /** Set where auto-merge would refuse those files. */
  guarded: z.boolean(),
  /** The last tip of the base that was found to have left those files as the parent's merge made them. */
  intactAt: sha.optional(),
});
export type Fork = z.infer<typeof forkSchema>;

/** What is known of a pull request that is, or was, opened into the branch of another: its parent. */
export const layerSchema = z.object({
  parent: z.number(),
  branch: z.string(),
  /** The parent's head when the two were last compared. */
  tip: sha,
  fork: forkSchema.optional(),
  /** Set once the parent has merged as `sha`, and this one has followed it to `base` with that head. */
  landing: z.object({ sha, base: z.string(), headSha: sha }).optional(),
  /** The base in whose merge queue the parent waits, until this one has tried to join it there. */
  invitedTo: z.string().optional(),
  /** What Pullwire has to do for it. */
  due: z.object({ step: z.enum(["compare", "await-parent", "retarget", "restack"]), since: z.number() }).optional(),
  /** Why Pullwire has left that to the author, for as long as the head and the base stay. */
  refusal: z.object({ headSha: sha, baseRef: z.string(), detail: z.string() }).optional(),
});
export type Layer = z.infer<typeof layerSchema>;

/** A pull request's open neighbours in its stack, by number. */
export interface StackPlace {
  parent?: number;
  children: number[];
}

export interface LayerFacts {
  pull: Snapshot;
  context: Context;
  layer?: Layer;
}

/** The open pull request that this one is stacked on. A branch that a team merges into is nobody's, whatever comes from it. */
export function parentOf({ pull, context }: LayerFacts): number | undefined {
  const { state, nativeStack, baseRef, basePulls } = pull;
  const isTrunk = nativeStack ? baseRef === nativeStack.base : context.rules.protected || isLongLived(baseRef, context);

  return state === "open" && !isTrunk ? basePulls[0] : undefined;
}

export function stackPlaceOf(facts: LayerFacts & { children?: number[] }): StackPlace | undefined {
  const { children = [] } = facts;
  const parent = parentOf(facts);

  return parent || children.length > 0 ? { parent, children } : undefined;
}

/** Names that a shell takes as one word, and git as no option. */
const PLAIN_NAME = /^\w[\w./+@-]{0,200}$/;

/** Moves its own commits onto a branch. A name that is not plain is left out, since others choose it. */
export function rebaseAdvice(pull: Snapshot, fork: string, onto = pull.baseRef): string {
  const isNamed = PLAIN_NAME.test(onto) && pull.headRepo === pull.repo.name;
  const target = isNamed ? `origin/${onto}` : onto === pull.baseRef && pull.baseSha ? pull.baseSha : "FETCH_HEAD";
  const branch = PLAIN_NAME.test(pull.headRef) ? ` ${pull.headRef}` : "";

  const steps = `Fetch ${quote(onto)}${branch ? "" : ", check out its branch"}`;
  return `${steps}, run \`git rebase --onto ${target} ${fork}${branch}\`, resolve any conflicts, and push with --force-with-lease.`;
}

/** Under which a monitor is told of the blocker `needs-rebase`. */
export function rebaseKey({ headSha, baseRef }: Snapshot, { detail }: Blocker): string {
  return `rebase:${headSha}:${baseRef}:${detail}`;
}

export function standingRefusal({ pull, layer }: LayerFacts): string | undefined {
  const { headSha, baseRef, detail } = layer?.refusal ?? {};

  return headSha === pull.headSha && baseRef === pull.baseRef ? detail : undefined;
}

function whyRebase(facts: LayerFacts, { parent, fork, landing, due }: Layer): string | undefined {
  const { pull, context } = facts;
  const refusal = standingRefusal(facts);
  if (refusal) return endedBase(pull, context) ? undefined : `it could not be restacked on #${parent}: ${refusal}`;
  if (fork?.headSha !== pull.headSha || (due && due.step !== "compare")) return undefined;

  if (fork.cause === "rewritten" || fork.cause === "restacked")
    return `#${parent} was rewritten, and this still has its old commits`;
  if (fork.cause && fork.overlaps) return `#${parent} was merged as new commits, and this still has its old ones`;

  return landing && pull.lastMergeable === "conflicting"
    ? `it has not been rebased since #${parent} was merged`
    : undefined;
}

/** Whether Pullwire is about to deal with its base or its conflict, so that those need nobody. */
export function isRestacking(facts: LayerFacts): boolean {
  const { pull, layer } = facts;
  if (!layer?.due || whyRebase(facts, layer)) return false;

  const { due, fork } = layer;
  const isUnderWay = due.step === "compare" ? fork !== undefined : due.step !== "await-parent";
  return isUnderWay || pull.lastMergeable === "conflicting";
}

/** What its parent's fate holds against it. Readiness and the gate both give this. */
export function stackBlocker(facts: LayerFacts): Blocker | undefined {
  const { pull, layer } = facts;
  if (!layer) return undefined;

  if (isRestacking(facts)) {
    const detail = `Pullwire has yet to bring it in line with #${layer.parent}`;
    return { code: "restacking", detail, who: "ci", next: "Wait. A report will say if it needs you.", keys: [] };
  }

  const detail = whyRebase(facts, layer);
  const next = rebaseAdvice(pull, layer.fork?.sha ?? layer.tip);
  return detail ? { code: "needs-rebase", detail, who: "author", next, keys: [] } : undefined;
}
