import { z } from "zod";
import type { BranchRules, Settings } from "../../core/context.ts";
import { defaultPolicy, POLICY_VERSION, storedPolicySchema } from "../../core/policy.ts";
import { repoRefSchema as repo } from "../../core/reference.ts";
import { MINUTE } from "../../core/time.ts";
import { leftoverSchema, queueMessageSchema } from "../../merge/rules/queue/messages.ts";
import { storedQueuesSchema } from "../../merge/rules/queue/records.ts";
import type { RepoGuidance } from "../../review/rules/guidance.ts";
import type { ObjectContext } from "../base-object.ts";
import { hintSender } from "../hints.ts";
import { outageSender } from "../outage-sender.ts";
import { cache, outbox, record, records, type State } from "../schema.ts";

/** Webhooks report changes. This bounds how long a lost one goes unnoticed. */
const SETTINGS_LIFE = 15 * MINUTE;

const time = z.number();

/** `readAt` is when the read that found these began. */
export const routeSchema = z.object({ headSha: z.string(), baseRef: z.string(), readAt: time });
export type Route = z.infer<typeof routeSchema>;

export const schema = {
  /** The open pull requests, by number. */
  routes: records("routes", routeSchema.extend({ version: z.number() })),
  /** The last event for each commit or branch. A pull request may be loading it, and have no route yet. */
  unrouted: record("strays", z.array(z.tuple([z.string(), time])), []),
  sendHints: hintSender,

  settings: cache<Settings>("current-settings", POLICY_VERSION, { life: () => SETTINGS_LIFE, size: 1 }),
  /** It stands in while the policy file is broken, and cannot be read again then. */
  lastValidPolicy: record(
    "settings/settings",
    z.object({ policy: storedPolicySchema, policyError: z.string().optional() }),
    { policy: defaultPolicy },
    [(cached) => cached.value],
  ),
  /** By base branch. */
  rules: cache<BranchRules>("rules", 0, { life: () => SETTINGS_LIFE, size: 100 }),
  /** Set while the settings are to be read again. `slot` is the time for a read that only Health waits for. */
  outdated: record(
    "settings-outdated",
    z.object({ repo, count: z.number(), slot: time.optional() }).optional(),
    undefined,
  ),
  policyErrors: outbox("policy errors", z.object({ repo, error: z.string().optional() })),
  postponedRules: outbox("postponed rules", z.object({ repo, base: z.string(), wereKnown: z.boolean() })),

  /** By commit, so it never goes out of date. */
  guidance: cache<RepoGuidance>("guidance", 1, { life: () => Infinity, size: 4 }),

  mergeQueues: record("merge-queues", storedQueuesSchema, []),
  queueNews: outbox("queue news", queueMessageSchema),
  batchLeftovers: outbox("batch leftovers", leftoverSchema),

  /** The watched runs that may have ended, by id. */
  runsToRead: records("doubted-runs", z.object({ dueAt: time, readsLeft: z.number() })),
  buildsSweptAt: record("builds-swept-at", time, 0),
  sendOutage: outageSender,
};

export interface RepositoryContext extends ObjectContext {
  state: State<typeof schema>;
}
