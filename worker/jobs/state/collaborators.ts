import { RpcTarget } from "cloudflare:workers";
import type { RepoRef } from "../../core/reference.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { RepositoryContext } from "../../durable/repository/schema.ts";
import { type Collaborator, readCollaborator } from "../../github/collaborators.ts";

/** Who a login is in this repository, asked once for all of its pull requests. */
export class Collaborators extends RpcTarget {
  readonly #context: RepositoryContext;

  constructor(context: RepositoryContext) {
    super();
    this.#context = context;
  }

  async find(repo: RepoRef, login: string): Promise<Collaborator | undefined> {
    const { env, state } = this.#context;
    const read = async (): Promise<Collaborator | null> =>
      (await readCollaborator(githubAsApp(env, repo), repo, login)) ?? null;

    return (await state.collaborators.get(login.toLowerCase(), read)) ?? undefined;
  }
}
