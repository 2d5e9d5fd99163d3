import type { Agent } from "../../../core/agent.ts";
import { pathsOf } from "../../../core/changed-file.ts";
import type { Evaluation } from "../../../core/evaluation.ts";
import { repositoryOf } from "../../../durable/env.ts";
import type { Services } from "../../../durable/pull-request/services.ts";
import { isGuarded } from "../../rules/guarded-paths.ts";
import { mayShareBatch } from "../../rules/stack/sharing.ts";
import { readForDecision } from "../decision.ts";
import type { QueueStay } from "../queue-stay.ts";
import { comparing } from "./forks.ts";

/** Takes up a parent's invitation to its merge queue. Where that is not possible, the layer lands after it, on its own. */
export async function joinParent(
  services: Services,
  stay: QueueStay,
  agent: Agent,
  isWanted: (evaluation: Evaluation) => Promise<boolean>,
): Promise<void> {
  const { env, state, pull } = services;
  const { parent, invitedTo: base } = state.layer.get() ?? {};
  if (!parent || !base) return;

  const [evaluation, [own, below, final]] = await readForDecision(pull, (expected) => {
    const compare = comparing(services, expected);
    const { repo, headSha, baseRef, baseSha = baseRef } = expected;

    return Promise.all([
      compare(baseSha, headSha),
      compare(base, baseSha),
      repositoryOf(env, repo).settings.context(repo, { base }),
    ]);
  });
  if (!(await isWanted(evaluation))) return;

  const mayAutoMerge = !own.truncated && ![...own.files, ...below.files].flatMap(pathsOf).some(isGuarded);
  if (mayAutoMerge && mayShareBatch(evaluation, final, own, below))
    await stay.join(evaluation, { agent, base, parent });

  const layer = state.layer.get();
  if (layer) state.layer.set({ ...layer, invitedTo: undefined });
}
