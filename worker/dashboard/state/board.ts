import { RpcTarget } from "cloudflare:workers";
import { ownerOf, type RepoRef } from "../../core/reference.ts";
import { iso } from "../../core/time.ts";
import type { Covered } from "../../durable/installation/schema.ts";
import type { Services } from "../../durable/installation/services.ts";
import { LOAD } from "../../durable/installation/sweep.ts";
import { CATCH_UP } from "../../review/index.ts";
import { type BoardQuery, type PlaceInQueue, type Slice, sliceOf } from "../rules/board.ts";
import { type Assignment, assignmentsOf, failuresOf, type InstallationHealth } from "../rules/team.ts";

/** What the dashboard shows of the index. Callers have checked who may see the repositories that they name. */
export class Board extends RpcTarget {
  readonly #services: Services;
  readonly #placeInQueue: PlaceInQueue;

  constructor(services: Services, placeInQueue: PlaceInQueue) {
    super();
    this.#services = services;
    this.#placeInQueue = placeInQueue;
  }

  slice(repoIds: number[], query: BoardQuery): Slice {
    return sliceOf(this.#services.index.rows(repoIds), query, Date.now(), this.#placeInQueue);
  }

  assignments(repoIds: number[]): Assignment[] {
    return this.#services.index.rows(repoIds).flatMap(assignmentsOf);
  }

  health(repoIds: number[]): InstallationHealth {
    const { coverage, deliveries, freezes, index, outages, state } = this.#services;
    const budgets = this.#services.budget.health();
    const unread = outages.unread(repoIds);
    const covered = repoIds.flatMap((id) => coverage.get({ id }) ?? []);
    const rows = index.rows(repoIds);
    const webhook = deliveries.last(repoIds);

    return {
      owner: ownerOf(covered[0]?.repo.name ?? ""),
      repos: covered.length,
      openPulls: rows.length,
      loading: covered.flatMap(({ repo }) => (state.loaded.get(String(repo.id)) ? [] : repo.name)),
      lastWebhook: webhook && { at: iso(webhook.at), event: webhook.event },
      budget: budgets.find(({ resource }) => resource === "graphql")?.left,
      budgets,
      failedSweep: this.#failedSweep(covered),
      failedLists: covered.flatMap(({ repo }) => this.#failedList(repo) ?? []),
      unread: unread.length,
      freezes: freezes.list(repoIds).map((freeze) => ({ ...freeze, at: iso(freeze.at) })),
      claims: rows.flatMap(assignmentsOf).filter((assignment) => assignment.kind === "claim"),
      brokenPolicies: covered.flatMap(({ repo, policyError: error }) => (error ? { repo: repo.name, error } : [])),
      ...failuresOf(rows, unread),
    };
  }

  #failedSweep(covered: Covered[]): InstallationHealth["failedSweep"] {
    const failed = covered.flatMap(({ repo }) => {
      const failure = this.#services.state.failedSweeps.get()[repo.id];
      return failure ? { ...failure, name: repo.name } : [];
    });
    const [oldest] = failed.toSorted((left, right) => left.since - right.since);

    return oldest && { repos: failed.map(({ name }) => name), since: iso(oldest.since), error: oldest.error };
  }

  #failedList({ id, name }: RepoRef): { repo: string; error: string } | undefined {
    const { scheduler } = this.#services;
    const error = scheduler.errorOf(LOAD, String(id)) ?? scheduler.errorOf(CATCH_UP, String(id));

    return error ? { repo: name, error } : undefined;
  }
}
