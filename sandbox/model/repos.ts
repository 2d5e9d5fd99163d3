import { join } from "node:path";
import { invalid } from "../errors.ts";
import { Git } from "../git/git.ts";
import { editTree } from "../git/trees.ts";
import { userJson } from "../json/accounts.ts";
import type { Repo, Role } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { signedCommit } from "./commits.ts";
import { announceNewRepo } from "./installations.ts";

type Name = Pick<Repo, "owner" | "name">;

function claimName(world: World, name: Name, holder?: Repo): void {
  const [taken] = world.db.repos.of(fullName(name).toLowerCase());
  if (taken && taken !== holder) throw invalid("Repository", "name already exists on this account");
}

export function createRepo(world: World, sender: string, fields: Name & Partial<Repo>): Repo {
  claimName(world, fields);
  const repo = world.db.repos.add({
    ...world.dated(),
    formerNames: [],
    description: null,
    private: false,
    archived: false,
    defaultBranch: "main",
    methods: { merge: true, squash: true, rebase: true },
    deleteBranchOnMerge: false,
    alertsEnabled: true,
    collaborators: { [sender]: "admin" },
    ...fields,
  });

  const parent = repo.parentId ? world.git(repo.parentId) : undefined;
  Git.create(join(world.dir, "repos", `${repo.id}.git`), parent);
  const git = world.git(repo.id);
  git.setDefaultBranch(repo.defaultBranch);
  for (const [ref, sha] of parent?.refs.under("refs/heads/") ?? []) git.refs.set(ref, sha);

  announceNewRepo(world, sender, repo);
  emit(world, "repository.created", { repo, sender });
  return repo;
}

export function addReadme(world: World, author: string, repo: Repo): void {
  const git = world.git(repo.id);
  const entry = { mode: "100644", sha: git.objects.write("blob", Buffer.from(`# ${repo.name}\n`)) };
  const tree = editTree(git, undefined, [{ path: "README.md", entry }]);
  const sha = signedCommit(world, repo, author, { tree, parents: [], message: "Initial commit" });
  git.refs.set(`refs/heads/${repo.defaultBranch}`, sha);
}

/** Renames or transfers. The old name goes on redirecting. */
export function moveRepo(world: World, repo: Repo, to: Name): void {
  claimName(world, to, repo);
  const formerNames = [...repo.formerNames, fullName(repo).toLowerCase()];
  world.db.repos.update(repo, { ...to, formerNames, updatedAt: world.stamp() });
}

export function setCollaborator(world: World, sender: string, repo: Repo, login: string, role: Role | undefined): void {
  const { [login]: from, ...others } = repo.collaborators;
  if (from === role) return;
  world.db.repos.update(repo, { collaborators: role ? { ...others, [login]: role } : others });

  const action = !role ? "removed" : from ? "edited" : "added";
  const changes = action === "edited" ? { permission: { from, to: role } } : undefined;
  emit(world, `member.${action}`, { repo, sender }, () => ({ member: userJson(world, login), changes }));
}
