import { stringify } from "yaml";
import type { Actor, Cast, NewPull } from "../../sandbox/demo/actor.ts";
import type { Files } from "../../sandbox/demo/branch.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";

export interface NewRepo {
  /** The settings of .github/pullwire.yml, or its exact text. */
  policy?: Record<string, unknown> | string;
  files?: Files;
}

export interface Repo {
  /** As in `acme/repo-1`. */
  name: string;
  /** Opened by alice, unless `by` names someone else. */
  openPull(options?: Omit<NewPull, "repo"> & { by?: Actor }): Promise<Pull>;
  /** Commits to main, as alice. */
  push(files: Files, message?: string): Promise<string>;
}

export async function createRepo(cast: Cast, shortName: string, { policy, files }: NewRepo): Promise<Repo> {
  const alice = cast.actor("alice");
  const name = `acme/${shortName}`;
  const main = alice.branch("main", name);

  await alice.rest("POST /orgs/acme/repos", { name: shortName, private: true, auto_init: true });
  for (const login of ["bob", "carol"]) {
    await alice.rest(`PUT /repos/${name}/collaborators/${login}`, { permission: "push" });
  }

  const contents = { ...files };
  if (policy !== undefined) contents[".github/pullwire.yml"] = typeof policy === "string" ? policy : stringify(policy);
  if (Object.keys(contents).length > 0) await main.push(contents, "Set up the repository");

  return {
    name,
    openPull: ({ by = alice, ...options } = {}) => by.openPull({ ...options, repo: name }),
    push: (changes, message) => main.push(changes, message),
  };
}
