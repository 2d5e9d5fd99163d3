import { Refusal } from "../errors.ts";
import { changedFiles, type FileChange } from "../git/diff.ts";
import { ancestry, commitsBetween, contains } from "../git/history.ts";
import { type Commit, zeroSha } from "../git/objects.ts";
import { branchOf } from "../git/refs.ts";
import { entryAt } from "../git/trees.ts";
import { emailOf } from "../json/accounts.ts";
import { simpleCommitJson } from "../json/commits.ts";
import { webUrl } from "../json/repos.ts";
import type { Activity, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { appMay, type Caller } from "./access.ts";
import { bindingRules, type Rules } from "./branch-rules.ts";
import { outcomesOn } from "./checks.ts";
import { isSigned } from "./commits.ts";
import { record } from "./issues.ts";
import { advanceQueue } from "./merge-queue.ts";
import { requiredResult } from "./mergeability.ts";
import { followBase, followHead, openPulls, pullsOf } from "./pulls.ts";

export type Move = { ref: string; before: string | undefined; after: string | undefined };

const listedCommits = 20;

function isForced(world: World, repo: Repo, { before, after }: Move): boolean {
  return before !== undefined && after !== undefined && !contains(world.git(repo.id), after, before);
}

async function pushedCommitJson(world: World, repo: Repo, { sha, parents }: Commit): Promise<object> {
  const summary = {
    ...simpleCommitJson(world, repo, sha),
    distinct: true,
    url: `${webUrl(world, repo)}/commit/${sha}`,
  };
  const files = await changedFiles(world.git(repo.id), parents[0], sha);
  const paths = (...statuses: FileChange["status"][]): string[] =>
    files.filter(({ status }) => statuses.includes(status)).map(({ path }) => path);

  return {
    ...summary,
    added: paths("added", "renamed"),
    removed: [...paths("removed"), ...files.flatMap(({ previousPath }) => previousPath ?? [])],
    modified: paths("modified", "changed"),
  };
}

async function pushJson(world: World, sender: string, repo: Repo, move: Move): Promise<object> {
  const git = world.git(repo.id);
  const { ref, before = zeroSha, after = zeroSha } = move;
  const head = move.after && git.resolve(move.after);
  const known = git.resolve(before) ?? git.tip(repo.defaultBranch);
  const commits = head && known ? commitsBetween(git, known, head).slice(-listedCommits) : [];
  const describe = (commit: Commit): Promise<object> => pushedCommitJson(world, repo, commit);

  return {
    ref,
    before,
    after,
    created: !move.before,
    deleted: !move.after,
    base_ref: null,
    forced: branchOf(ref) !== undefined && isForced(world, repo, move),
    compare: `${webUrl(world, repo)}/compare/${before.slice(0, 12)}...${after.slice(0, 12)}`,
    pusher: { name: sender, email: emailOf(world.account(sender)) },
    commits: await Promise.all(commits.map(describe)),
    head_commit: head ? await describe(git.objects.commit(head)) : null,
  };
}

function activityType(world: World, repo: Repo, move: Move): Activity["type"] {
  if (!move.before) return "branch_creation";
  if (!move.after) return "branch_deletion";
  if (isForced(world, repo, move)) return "force_push";

  const isMerge = pullsOf(world, repo.id).some(
    ({ merge, baseRef }) => merge?.sha === move.after && baseRef === branchOf(move.ref),
  );
  return isMerge ? "pr_merge" : "push";
}

/** All that follows from a ref having moved. */
export function afterPush(world: World, sender: string, repo: Repo, move: Move): void {
  emit(world, "push", { repo, sender }, () => pushJson(world, sender, repo, move));

  const branch = branchOf(move.ref);
  if (branch === undefined) return;

  const { ref, before = zeroSha, after = zeroSha } = move;
  const type = activityType(world, repo, move);
  world.db.activity.add({ repoId: repo.id, ref, before, after, type, actor: sender, at: world.stamp() });

  const pulls = [...openPulls(world, repo.id), ...(repo.parentId ? openPulls(world, repo.parentId) : [])];
  for (const pull of pulls) {
    if (pull.headRepoId === repo.id && pull.headRef === branch) followHead(world, sender, pull, move.after);
    if (pull.repoId !== repo.id || pull.baseRef !== branch) continue;

    if (type === "force_push") record(world, sender, pull, { type: "BaseRefForcePushedEvent", ref, before, after });
    followBase(world, sender, pull, move.after);
  }
  if (pulls.some(({ baseRef }) => baseRef === branch)) advanceQueue(world, repo);
}

export function moveRef(world: World, sender: string, repo: Repo, ref: string, after: string | undefined): void {
  const { refs } = world.git(repo.id);
  const before = refs.get(ref);
  if (before === after) return;

  refs.set(ref, after);
  afterPush(world, sender, repo, { ref, before, after });
}

function creationRefusal(world: World, repo: Repo, { creation, checks }: Rules, sha: string): string | undefined {
  if (creation?.blocked) return "Cannot create ref due to creations being restricted.";
  if (!creation?.needsChecks) return undefined;

  const missing = checks.find((check) => requiredResult(outcomesOn(world, repo.id, sha), check) !== "passing");
  return missing && `Required status check "${missing.context}" is expected.`;
}

/** Why the branch's rules refuse the commits that a push would add. A new branch adds only what no other has. */
function historyRefusal(world: World, caller: Caller, repo: Repo, { ref, before, after }: Move): string | undefined {
  const git = world.git(repo.id);
  const branch = branchOf(ref);
  const rules = (branch ? bindingRules(world, caller, repo, branch) : []).filter(({ creation }) => before || creation);
  if (!after || rules.length === 0) return undefined;

  const known = before ? [before] : git.refs.under("refs/heads/").map(([, tip]) => tip);
  const added = ancestry(git, after).filter(({ sha }) => !known.some((tip) => contains(git, tip, sha)));
  if (rules.some(({ linearHistory }) => linearHistory) && added.some(({ parents }) => parents.length > 1))
    return "This branch must not contain merge commits.";
  if (rules.some(({ signatures }) => signatures) && added.some(({ sha }) => !isSigned(world, sha)))
    return "Commits must have verified signatures.";
  return undefined;
}

/** Why the branch's rules refuse a direct push, if they do. */
export function pushRefusal(world: World, caller: Caller, repo: Repo, move: Move, forced: boolean): string | undefined {
  const branch = branchOf(move.ref);
  if (branch === undefined) return undefined;
  if (!move.after && branch === repo.defaultBranch) return "Cannot delete the default branch";

  for (const rules of bindingRules(world, caller, repo, branch)) {
    if (!move.after && rules.blocksDeletion) return "Cannot delete this branch";
    const uncreatable = !move.before && move.after && creationRefusal(world, repo, rules, move.after);
    if (uncreatable) return uncreatable;
    if (!move.before || !move.after) continue;
    if (rules.locked) return "Cannot update this protected ref.";
    if (rules.reviews || rules.queue) return "Changes must be made through a pull request.";
    if (rules.checks[0]) return `Required status check "${rules.checks[0].context}" is expected.`;
    if (forced && rules.blocksForcePush) return "Cannot force-push to this branch";
  }
  return undefined;
}

export function guardWorkflows(world: World, caller: Caller, repo: Repo, before: string, after: string): void {
  if (appMay(world, caller, repo, "workflows:write")) return;

  const workflows = (sha: string): string | undefined => entryAt(world.git(repo.id), sha, ".github/workflows")?.sha;
  if (workflows(before) === workflows(after)) return;
  throw new Refusal(403, "refusing to allow a GitHub App to create or update workflow without `workflows` permission");
}

/** A push through the API, held to the branch's rules. */
export function pushRef(
  world: World,
  caller: Caller,
  repo: Repo,
  ref: string,
  after: string | undefined,
  status: 409 | 422,
): void {
  const move = { ref, before: world.git(repo.id).refs.get(ref), after };
  const refusal =
    pushRefusal(world, caller, repo, move, isForced(world, repo, move)) ?? historyRefusal(world, caller, repo, move);
  if (refusal) throw new Refusal(status, refusal);
  if (move.before && after) guardWorkflows(world, caller, repo, move.before, after);

  moveRef(world, caller.login, repo, ref, after);
}
