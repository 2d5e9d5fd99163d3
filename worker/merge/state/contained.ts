import { given, type Reason } from "../../core/reason.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { list } from "../../core/text.ts";
import { pullRequestOf, repositoryOf } from "../../durable/env.ts";
import type { Services } from "../../durable/pull-request/services.ts";

/** A branch built on a held pull request would land that one's commits, without its hold. */
export async function containedHolds({ env }: Services, pull: Snapshot): Promise<Reason[]> {
  const { repo, number: own, baseRef, commits } = pull;
  const shas = commits.map(({ sha }) => sha);
  const contained = await repositoryOf(env, repo).routes.withHeadAmong(baseRef, shas);

  const reasons = contained
    .filter((number) => number !== own)
    .map(async (number): Promise<Reason | false> => {
      const objections = await pullRequestOf(env, { repo, number }).merging.objections({ repo, number });
      const detail = `it contains the commits of #${number}, which may not be merged: ${list(objections)}`;
      return objections.length > 0 && { code: "contains-held", detail };
    });
  return given(await Promise.all(reasons));
}
