import type { CommitFields, Person } from "../git/objects.ts";
import { emailOf } from "../json/accounts.ts";
import type { Account, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";

export type Draft = Pick<CommitFields, "tree" | "parents" | "message">;
type Claimed = Omit<Person, "date"> & { date?: string };

const webFlow = { name: "GitHub", email: "noreply@github.com" };

export const isSigned = (world: World, sha: string): boolean => world.db.signatures.of(sha).length > 0;

export function personOf(world: World, login: string): Person {
  return { name: login, email: emailOf(world.account(login)), date: world.stamp() };
}

/** GitHub believes whatever address the pusher wrote. */
export function accountByEmail(world: World, email: string): Account | undefined {
  const address = /^(?:\d+\+)?(.+)@(?:users\.noreply\.github\.com|example\.com)$/.exec(email.toLowerCase());
  const login = email === webFlow.email ? "web-flow" : address?.[1];
  return world.db.accounts.of(login ?? "").find((account) => !account.deleted);
}

export function signedCommit(world: World, repo: Repo, author: string, draft: Draft): string {
  const committer = { ...webFlow, date: world.stamp() };
  const sha = world.git(repo.id).objects.writeCommit({ ...draft, author: personOf(world, author), committer });
  world.db.signatures.add({ sha });
  return sha;
}

/** GitHub signs a commit made through the API only for a bot that names no author or committer. */
export function apiCommit(
  world: World,
  repo: Repo,
  login: string,
  draft: Draft & { author?: Claimed; committer?: Claimed },
): string {
  const { author = draft.committer, committer = draft.author } = draft;
  if (!author && world.account(login).type === "Bot") return signedCommit(world, repo, login, draft);

  const caller = personOf(world, login);
  const people = { author: { ...caller, ...author }, committer: { ...caller, ...committer } };
  return world.git(repo.id).objects.writeCommit({ ...draft, ...people });
}
