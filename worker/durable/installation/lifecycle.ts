import { RpcTarget } from "cloudflare:workers";
import { type Installed, listInstalledRepos } from "../../github/auth/installations.ts";
import { connect } from "../../github/client.ts";
import type { Parts } from "./parts.ts";

/** Follows the App as it is installed and removed, and repositories as they come, move and go. */
export class Lifecycle extends RpcTarget {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    super();
    this.#parts = parts;
  }

  /** The ids of the installation's repositories, as GitHub has them now. */
  async repositories(installed: Installed): Promise<number[]> {
    const { coverage, tokens, ground } = this.#parts;
    coverage.install(installed.id);

    const github = connect(ground.env, { token: () => tokens.current(), rejected: (token) => tokens.rejected(token) });
    const { items } = await listInstalledRepos(github);
    for (const repo of items) coverage.add(repo);
    return items.map(({ id }) => id);
  }
}
