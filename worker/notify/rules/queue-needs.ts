import type { QueueStop } from "../../core/merge-queue.ts";
import type { Person } from "../../core/people.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote } from "../../core/text.ts";
import { addressees, type Need } from "./need.ts";

/** Only a maintainer can make a queue go on. */
export function needOfQueue(repo: RepoRef, { base, since, pausedBy, problem }: QueueStop, maintainers: Person[]): Need {
  return {
    cause: `${repo.id} queue ${base} ${since}`,
    kind: "queue",
    people: addressees({ why: "maintainer", people: maintainers }),
    since,
    by: pausedBy,
    repo,
    what: `The merge queue of ${quote(base)} ${pausedBy ? `was paused by ${pausedBy}` : `is stuck: ${problem}`}`,
    path: `/queue?repo=${repo.name}`,
    queue: { base, paused: pausedBy !== undefined },
  };
}
