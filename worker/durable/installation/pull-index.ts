import { RpcTarget } from "cloudflare:workers";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { sameName } from "../../core/text.ts";
import type { Collection } from "../store.ts";
import type { Coverage } from "./coverage.ts";
import type { InstallationContext } from "./schema.ts";

/** Hears of each change. Without `row`, the pull request is not open. */
type Listener = (pull: PullRef, row: Row | undefined) => void;

/** One row for each open pull request, so that lists and the sweep need no call to any of them. */
export class PullIndex extends RpcTarget {
  readonly #coverage: Coverage;
  readonly #rows: Collection<{ version: number; row: Row }>;
  readonly #listeners: Listener[] = [];

  constructor({ state, coverage }: InstallationContext & { coverage: Coverage }) {
    super();
    this.#coverage = coverage;
    this.#rows = state.rows;
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  put(pull: PullRef, version: number, row: Row | undefined): void {
    const held = this.#rows.get(pullKey(pull));
    if (version <= (held?.version ?? 0)) return;

    const kept = this.#coverage.get(pull.repo) && row;
    if (kept) this.#rows.set(pullKey(pull), { version, row: kept });
    else this.#rows.delete(pullKey(pull));

    if (held || this.#coverage.get(pull.repo)) for (const listener of this.#listeners) listener(pull, kept);
  }

  get(pull: PullRef): Row | undefined {
    return this.#rows.get(pullKey(pull))?.row;
  }

  fromBranch(repo: RepoRef, headRepo: string, branch: string): number[] {
    return this.rows([repo.id])
      .filter((row) => row.headRef === branch && sameName(row.headRepo ?? "", headRepo))
      .map((row) => row.number);
  }

  /** The rows of these repositories, or all. The caller has checked who may see them. */
  rows(repoIds?: number[]): Row[] {
    const wanted = new Set(repoIds);
    const rows = [...this.#rows.all().values()].map(({ row }) => row);

    return repoIds ? rows.filter(({ repo }) => wanted.has(repo.id)) : rows;
  }
}
