import { RpcTarget } from "cloudflare:workers";
import type { Person } from "../../core/people.ts";
import type { RepoRef } from "../../core/reference.ts";
import { listMaintainers } from "../../github/repositories.ts";
import { githubAsApp } from "../env.ts";
import type { InstallationContext } from "./schema.ts";

/** Who may maintain each repository, read once for all of its pull requests and only when one is needed. */
export class Maintainers extends RpcTarget {
  readonly #context: InstallationContext;

  constructor(context: InstallationContext) {
    super();
    this.#context = context;
  }

  of(repo: RepoRef): Promise<Person[]> {
    const { env, state } = this.#context;

    return state.maintainers.get(String(repo.id), () => listMaintainers(githubAsApp(env, repo, "background"), repo));
  }
}
