import type { Git } from "./git.ts";
import type { Commit } from "./objects.ts";

/** The commits that `head` reaches without passing a known one, parents first. */
export function ancestry(git: Git, head: string, known: ReadonlySet<string> = new Set()): Commit[] {
  const ordered: Commit[] = [];
  const seen = new Set([head]);
  const path = known.has(head) ? [] : [git.objects.commit(head)];

  for (let commit = path.at(-1); commit; commit = path.at(-1)) {
    const parent = commit.parents.find((sha) => !seen.has(sha) && !known.has(sha));
    if (parent) {
      seen.add(parent);
      path.push(git.objects.commit(parent));
    } else {
      ordered.push(commit);
      path.pop();
    }
  }
  return ordered;
}

/** A push to a base asks about the same tip once for each of its pull requests. */
const recentlyReached = new Map<string, Set<string>>();
const keptReaches = 64;

function reachable(git: Git, head: string): Set<string> {
  const shas = recentlyReached.get(head) ?? new Set(ancestry(git, head).map(({ sha }) => sha));
  if (recentlyReached.size >= keptReaches) recentlyReached.clear();
  recentlyReached.set(head, shas);
  return shas;
}

/** `git log --reverse base..head` */
export const commitsBetween = (git: Git, base: string, head: string): Commit[] =>
  ancestry(git, head, reachable(git, base));

export const contains = (git: Git, head: string, commit: string): boolean => reachable(git, head).has(commit);

export function mergeBase(git: Git, base: string, head: string): string | undefined {
  const shared = reachable(git, base);
  const own = ancestry(git, head, shared);
  const meetings = [head, ...own.flatMap(({ parents }) => parents)].filter((sha) => shared.has(sha));
  return meetings.find((sha) => meetings.every((other) => other === sha || !contains(git, other, sha)));
}

/** The tree of a merge, or nothing when it conflicts. */
export async function mergeTree(git: Git, base: string, head: string): Promise<string | undefined> {
  const common = mergeBase(git, base, head);
  if (!common) return undefined;
  if (common === base) return git.objects.commit(head).tree;

  const { code, stdout } = await git.ask("merge-tree", "--write-tree", "--no-messages", base, head);
  return code === 0 ? stdout.toString("latin1", 0, 40) : undefined;
}

/** The tree of `commit` cherry-picked onto another: a merge with a stand-in that shares its parent. */
export function pickTree(git: Git, onto: string, commit: Commit): Promise<string | undefined> {
  const standIn = git.objects.writeCommit({ ...git.objects.commit(onto), parents: commit.parents });
  return mergeTree(git, standIn, commit.sha);
}
