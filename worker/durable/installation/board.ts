import { RpcTarget } from "cloudflare:workers";
import { type BoardQuery, type Slice, sliceOf } from "../../rules/dashboard/board.ts";
import { type InstallationHealth, troublesOf } from "../../rules/dashboard/health.ts";
import { type Holding, holdingsOf } from "../../rules/dashboard/holdings.ts";
import { ownerOf } from "../../rules/reference.ts";
import { iso } from "../../rules/time.ts";
import type { Parts } from "./parts.ts";

/** The dashboard's view of the index. Callers have checked who may see the repositories that they name. */
export class Board extends RpcTarget {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    super();
    this.#parts = parts;
  }

  slice(repoIds: number[], query: BoardQuery): Slice {
    return sliceOf(this.#parts.index.rows(repoIds), query, Date.now());
  }

  holdings(repoIds: number[]): Holding[] {
    return this.#parts.index.rows(repoIds).flatMap(holdingsOf);
  }

  health(repoIds: number[]): InstallationHealth {
    const { coverage, deliveries, freezes, index } = this.#parts;
    const budget = this.#parts.budget.of("graphql");
    const pausedUntil = this.#parts.budget.pausedUntil("graphql");
    const covered = repoIds.flatMap((id) => coverage.get({ id }) ?? []);
    const rows = index.rows(repoIds);
    const webhook = deliveries.last(repoIds);

    return {
      owner: ownerOf(covered[0]?.repo.name ?? ""),
      repos: covered.length,
      openPulls: rows.length,
      loading: covered.flatMap(({ repo, loaded }) => (loaded ? [] : repo.name)),
      lastWebhook: webhook && { at: iso(webhook.at), event: webhook.event },
      budget: budget && { limit: budget.limit, remaining: budget.remaining, resetAt: iso(budget.resetAt) },
      pausedUntil: pausedUntil ? iso(pausedUntil) : undefined,
      freezes: freezes.list(repoIds).map((freeze) => ({ ...freeze, at: iso(freeze.at) })),
      claims: rows.flatMap(holdingsOf).filter((holding) => holding.kind === "claim"),
      brokenPolicies: covered.flatMap(({ repo, policyError: error }) => (error ? { repo: repo.name, error } : [])),
      ...troublesOf(rows),
    };
  }
}
