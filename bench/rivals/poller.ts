import type { Actor } from "../../sandbox/demo/actor.ts";
import { locate } from "../../sandbox/demo/branch.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";

export const POLL_EVERY = 60_000;

const QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    mergeable comments { totalCount } commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
  } }
}`;

/** What a tool on a laptop does each minute for each pull request: one query, repeated while GitHub is working out mergeability. */
export async function poll(actor: Actor, pull: Pull): Promise<string> {
  const { repo, number } = pull;
  const answer = JSON.stringify(await actor.graphql(QUERY, { ...locate(repo), number }));

  return answer.includes("UNKNOWN") ? poll(actor, pull) : answer;
}
