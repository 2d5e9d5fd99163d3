import { RpcTarget } from "cloudflare:workers";
import type { Freeze } from "../../core/context.ts";
import { log } from "../../core/log.ts";
import { ownerOf, type RepoRef } from "../../core/reference.ts";
import type { Collection } from "../store.ts";
import type { Coverage } from "./coverage.ts";
import type { InstallationContext } from "./schema.ts";

const OWNER = "owner";

/** What stops all merges in one repository, or in all of the owner's. Callers have checked who may set it. */
export class Freezes extends RpcTarget {
  readonly #coverage: Coverage;
  readonly #freezes: Collection<Freeze>;

  constructor({ state, coverage }: InstallationContext & { coverage: Coverage }) {
    super();
    this.#coverage = coverage;
    this.#freezes = state.freezes;
  }

  of({ id }: Pick<RepoRef, "id">): Freeze | undefined {
    return this.#freezes.get(OWNER) ?? this.#freezes.get(String(id));
  }

  /** The owner's freeze, and those of these repositories, under the names that they have now. */
  list(repoIds: number[]): Freeze[] {
    const repos = repoIds.flatMap((id) => this.#coverage.get({ id })?.repo ?? []);
    const named = (key: string, target: string): Freeze[] => {
      const freeze = this.#freezes.get(key);
      return freeze ? [{ ...freeze, target }] : [];
    };

    return [
      ...(repos[0] ? named(OWNER, ownerOf(repos[0].name)) : []),
      ...repos.flatMap(({ id, name }) => named(String(id), name)),
    ];
  }

  /** Without `freeze`, lifts it. Gives the one that there was before. */
  set(scope: RepoRef | typeof OWNER, freeze: Freeze | undefined, by = freeze?.by): Freeze | undefined {
    const key = scope === OWNER ? OWNER : String(scope.id);
    const before = this.#freezes.get(key);

    if (freeze) this.#freezes.set(key, freeze);
    else this.#freezes.delete(key);
    log(freeze ? "frozen" : "unfrozen", { target: (freeze ?? before)?.target, by });

    if (scope === OWNER) this.#coverage.notifyAll("changed");
    else this.#coverage.notify([{ kind: "changed", repo: scope }]);
    return before;
  }
}
