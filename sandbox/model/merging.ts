import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../errors.ts";
import { diffText } from "../git/diff.ts";
import { commitsBetween, contains, mergeTree, pickTree } from "../git/history.ts";
import type { MergeMethod, Pull } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { appMay, atLeast, authorize, type Caller, roleOf } from "./access.ts";
import { bindingRules } from "./branch-rules.ts";
import { personOf, signedCommit } from "./commits.ts";
import { findIssue, setClosed, touch } from "./issues.ts";
import { isBehind, violations } from "./mergeability.ts";
import { baseTip, changeBase, markMerged, openPulls, pullCommits } from "./pulls.ts";
import { guardWorkflows, moveRef, pushRefusal } from "./pushes.ts";
import { retargetNextLayer } from "./stacks.ts";

type MergeInput = { merge_method: MergeMethod; sha?: string; commit_title?: string; commit_message?: string };

const methodNames = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" };
const updateDelayMs = 20;
const headMoved = (): Refusal => new Refusal(409, "Head branch was modified. Review and try the merge again.");

/** Replays the commits after `fork` on `base`. */
export async function rebase(
  world: World,
  by: string,
  pull: Pull,
  base: string,
  fork = base,
): Promise<string | undefined> {
  const git = world.git(pull.repoId);
  let tip = base;

  for (const commit of commitsBetween(git, fork, pull.headSha).filter(({ parents }) => parents.length === 1)) {
    const tree = await pickTree(git, tip, commit);
    if (!tree) return undefined;
    tip = git.objects.writeCommit({ ...commit, tree, parents: [tip], committer: personOf(world, by) });
  }
  return tip;
}

/** The commit that the base would move to, or nothing when there is a conflict. */
export async function mergeCommit(
  world: World,
  by: string,
  pull: Pull,
  base: string,
  input: MergeInput,
): Promise<string | undefined> {
  if (input.merge_method === "rebase") return rebase(world, by, pull, base);

  const { headSha, number } = pull;
  const tree = await mergeTree(world.git(pull.repoId), base, headSha);
  if (!tree) return undefined;

  const repo = world.repoOf(pull);
  const isSquash = input.merge_method === "squash";
  const title = isSquash
    ? `${pull.title} (#${number})`
    : `Merge pull request #${number} from ${repo.owner}/${pull.headRef}`;
  const body = isSquash
    ? pullCommits(world, pull)
        .map(({ message }) => `* ${message}`)
        .join("\n")
    : pull.title;
  const message = `${input.commit_title ?? title}\n\n${input.commit_message ?? body}`;
  return signedCommit(world, repo, isSquash ? pull.author : by, {
    tree,
    message,
    parents: isSquash ? [base] : [base, headSha],
  });
}

function closeLinkedIssues(world: World, by: string, pull: Pull): void {
  for (const [, number] of pull.body.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi)) {
    const issue = findIssue(world, world.repoOf(pull), Number(number));
    if (issue?.kind === "issue") setClosed(world, by, issue, true);
  }
}

export function land(world: World, by: string, pull: Pull, sha: string): void {
  const repo = world.repoOf(pull);
  markMerged(world, by, pull, sha);
  moveRef(world, by, repo, `refs/heads/${pull.baseRef}`, sha);
  if (pull.baseRef === repo.defaultBranch) closeLinkedIssues(world, by, pull);
  retargetNextLayer(world, by, pull);
  if (!repo.deleteBranchOnMerge || pull.headRepoId !== repo.id || pull.headRef === repo.defaultBranch) return;

  for (const above of openPulls(world, repo.id))
    if (above.baseRef === pull.headRef) changeBase(world, by, above, pull.baseRef);
  moveRef(world, by, repo, `refs/heads/${pull.headRef}`, undefined);
}

function checkMerge(world: World, caller: Caller, pull: Pull, { merge_method: method, sha }: MergeInput): void {
  const repo = world.repoOf(pull);
  if (pull.closedAt) throw new Refusal(405, "Pull Request is not mergeable");
  if (sha && sha !== pull.headSha) throw headMoved();
  if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");

  const rules = bindingRules(world, caller, repo, pull.baseRef);
  if (!repo.methods[method] || rules.some(({ methods }) => !methods.includes(method))) {
    throw new Refusal(405, `${methodNames[method]} are not allowed on this repository.`);
  }

  const broken = violations(world, pull, rules);
  if (rules.some(({ queue }) => queue)) broken.push("Changes must be made through the merge queue");
  if (isBehind(world, pull, rules)) broken.push("The head branch is not up to date with the base branch.");
  if (broken.length > 0) throw new Refusal(405, `Repository rule violations found\n\n${broken.join("\n\n")}\n\n`);
}

export async function mergePull(world: World, caller: Caller, pull: Pull, input: MergeInput): Promise<string> {
  checkMerge(world, caller, pull, input);

  const [base, head] = [baseTip(world, pull), pull.headSha];
  const sha = await mergeCommit(world, caller.login, pull, base, input);
  if (pull.headSha !== head) throw headMoved();
  if (baseTip(world, pull) !== base)
    throw new Refusal(405, "Base branch was modified. Review and try the merge again.");
  if (!sha || pull.closedAt) throw new Refusal(405, "Pull Request is not mergeable");

  guardWorkflows(world, caller, world.repoOf(pull), base, sha);
  land(world, caller.login, pull, sha);
  return sha;
}

/** Returns once the update is accepted; the branch moves a moment later. */
export async function updateBranch(
  world: World,
  caller: Caller,
  pull: Pull,
  expectedHead = pull.headSha,
): Promise<void> {
  const [base, head] = [baseTip(world, pull), pull.headSha];
  const git = world.git(pull.repoId);
  const source = world.db.repos.need(pull.headRepoId);
  authorize(world, caller, world.repoOf(pull), "contents:write");
  const mayPush = caller.installation || atLeast(roleOf(world, caller.login, source), "write");
  if (!mayPush || !appMay(world, caller, source, "contents:write"))
    throw new Refusal(403, "user doesn't have permission to update head repository");
  if (pull.closedAt) throw new Refusal(422, "The pull request is closed.");
  if (expectedHead !== head) throw new Refusal(422, "expected head sha didn’t match current head ref.");
  if (contains(git, head, base)) throw new Refusal(422, "There are no new commits on the base branch.");

  const tree = await mergeTree(git, base, head);
  if (!tree) throw new Refusal(422, "merge conflict between base and head");

  const message = `Merge branch '${pull.baseRef}' into ${pull.headRef}`;
  const sha = signedCommit(world, source, caller.login, { tree, message, parents: [head, base] });
  const ref = `refs/heads/${pull.headRef}`;
  const refusal = pushRefusal(world, caller, source, { ref, before: head, after: sha }, false);
  if (refusal) throw new Refusal(422, `protected branch '${pull.headRef}' check failed: ${refusal}`);
  guardWorkflows(world, caller, world.repoOf(pull), head, sha);

  const keepsDiff = (await diffText(git, base, head)) === (await diffText(git, base, sha));
  world.later(async () => {
    await sleep(updateDelayMs);
    if (pull.headSha !== head) return;

    if (keepsDiff) touch(world, pull, { sameDiff: [...(pull.sameDiff ?? []), head, sha] });
    moveRef(world, caller.login, source, ref, sha);
  });
}
