import { type Env, repositoryOf, retrying } from "../durable/env.ts";
import { runEndedPayload } from "../github/toolsets/builds.ts";

/** Takes the events that end a build which someone may be watching. */
export async function takeBuildEvent(env: Env, event: string, payload: object): Promise<void> {
  const ended = event === "workflow_run" ? runEndedPayload.safeParse(payload).data : undefined;

  if (ended) await retrying(() => repositoryOf(env, ended.repository).builds.hint(ended.workflow_run.id));
}
