import { type Env, repositoryOf, retrying } from "../durable/env.ts";
import { readEndedRun } from "../github/toolsets/builds.ts";

/** Takes the events that end a build which someone may be watching. */
export async function takeBuildEvent(env: Env, event: string, payload: object): Promise<void> {
  const ended = readEndedRun(event, payload);

  if (ended) await retrying(() => repositoryOf(env, { id: ended.repoId }).builds.hint(ended.run));
}
