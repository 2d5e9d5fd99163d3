import { z } from "zod";
import { strictObject } from "./input.ts";
import { upgradePolicySchema } from "./upgrade-policy.ts";
import { type Mistake, parseYaml } from "./yaml-file.ts";

export const POLICY_PATH = ".github/pullwire.yml";
export const MERGE_METHODS = ["squash", "merge", "rebase"] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

const MISTAKES_SHOWN = 5;

export const REVIEWER = /^@?(?<login>\w[\w-]{0,38})(?:\/(?<name>[\w.-]{1,64}))?$/;

const name = z.string().trim().min(1);
const names = z.array(name).max(200);
const logins = z.array(name.transform((login) => login.replace(/^@/, ""))).max(200);

/** The keys that say when reports are sent, which a monitor may set for itself. */
export const timingShape = {
  debounceMinutes: z.number().min(0).max(60),
  maxCiWaitMinutes: z.number().min(0).max(1440),
  flushOnCiFailure: z.boolean(),
  announceOnStart: z.boolean(),
  onlyMyTurn: z.boolean(),
};

const requireSchema = strictObject({
  agentReviews: z.int().min(0).max(10),
  humanApproval: z
    .array(name.max(500).refine((glob) => /[^!/]/.test(glob), "names no file. Write ** for all"))
    .max(200),
});

const jobsSchema = strictObject({
  workflow: name
    .transform((path) => path.replace(/^\.github\/workflows\//, ""))
    .pipe(z.string().regex(/^[^/]{1,250}\.ya?ml$/, "must be a workflow's file, such as pullwire.yml"))
    .optional(),
  reviewAll: z.boolean(),
  pool: z.array(name.regex(REVIEWER, "must be a login, or login/agent")).max(50),
  firstChanceMinutes: z.number().min(0).max(1440).optional(),
  maxTries: z.int().min(1).max(10),
  maxFixes: z.int().min(1).max(20),
  maxMinutes: z.number().positive().max(360),
  maxPerDay: z.int().min(1).max(5000),
});

const policySchema = strictObject({
  ...timingShape,
  readyLabel: name.max(50),
  labelAll: z.boolean(),
  ignoreCommentTag: name.max(200),
  ignoreAuthors: logins,
  ciGraceSeconds: z.number().min(0).max(3600),
  ignoreChecks: names,
  autoRerun: z.boolean(),
  reviewers: logins,
  knownAgentLogins: logins,
  require: requireSchema,
  holdLabels: names,
  longLivedBranches: names,
  mergeMethod: z
    .string()
    .toLowerCase()
    .meta({ enum: [...MERGE_METHODS] })
    .pipe(z.enum(MERGE_METHODS))
    .optional(),
  autoMerge: z.boolean(),
  allowNoChecks: z.boolean(),
  gateCheck: z.boolean(),
  mergeQueue: z.boolean(),
  batchIgnoreChecks: names,
  upgrades: upgradePolicySchema,
  jobs: jobsSchema,
  stallMinutes: z.number().min(0).max(43_200).optional(),
  stallComment: z.boolean(),
});

export const fileSchema = policySchema
  .partial()
  .extend({ require: requireSchema.partial().optional(), jobs: jobsSchema.partial().optional() });

export type Policy = z.infer<typeof policySchema>;
type PolicyValues = z.infer<typeof fileSchema>;
export type Timing = Pick<Policy, keyof typeof timingShape>;

export const defaultPolicy: Policy = {
  readyLabel: "ready-for-human-review",
  labelAll: false,
  ignoreCommentTag: "<!-- pr-monitor:reply -->",
  ignoreAuthors: [],
  debounceMinutes: 0.5,
  maxCiWaitMinutes: 30,
  ciGraceSeconds: 60,
  ignoreChecks: [],
  autoRerun: true,
  reviewers: [],
  knownAgentLogins: [],
  require: { agentReviews: 0, humanApproval: [] },
  holdLabels: ["do-not-merge", "hold"],
  longLivedBranches: [],
  autoMerge: false,
  allowNoChecks: false,
  gateCheck: false,
  mergeQueue: true,
  batchIgnoreChecks: [],
  upgrades: {},
  jobs: { reviewAll: false, pool: [], maxTries: 3, maxFixes: 5, maxMinutes: 30, maxPerDay: 50 },
  stallComment: true,
  flushOnCiFailure: true,
  announceOnStart: true,
  onlyMyTurn: false,
};

/** What is stored together with a policy has this version, and so is read again when a key or a default changes. */
export const POLICY_VERSION = JSON.stringify([Object.keys(policySchema.shape), defaultPolicy]);

/** A policy that another release stored. The keys that it lacks take their defaults. */
export const storedPolicySchema = z.object(fileSchema.shape).transform((stored) => laidOver(defaultPolicy, stored));

/** A file that sets one key of a group must not silently drop the others. */
function laidOver(policy: Policy, values: PolicyValues): Policy {
  return {
    ...policy,
    ...values,
    require: { ...policy.require, ...values.require },
    jobs: { ...policy.jobs, ...values.jobs },
    upgrades: { ...policy.upgrades, ...values.upgrades },
  };
}

export interface PolicyFile {
  repo: string;
  /** Absent where the file exists and GitHub does not give it as text. */
  text?: string;
  /** Set where it is only there as `pullwire.yaml`. Ignoring it would silently drop its holds. */
  misnamed?: boolean;
}

/** Lays the files over the defaults, later ones on top. */
export function parsePolicy(files: PolicyFile[]): { policy: Policy } | { error: string } {
  let policy = defaultPolicy;

  for (const file of files) {
    if (file.misnamed) return { error: `.github/pullwire.yaml in ${file.repo} must be named ${POLICY_PATH}` };

    const parsed = parsePolicyFile(file.text);
    if ("mistakes" in parsed) {
      const shown = parsed.mistakes.slice(0, MISTAKES_SHOWN).map(({ line, message }) => `line ${line}: ${message}`);
      return { error: `${POLICY_PATH} in ${file.repo}, ${shown.join("; ")}` };
    }
    policy = laidOver(policy, parsed.values);
  }

  return { policy };
}

export function parsePolicyFile(text: string | undefined): { values: PolicyValues } | { mistakes: Mistake[] } {
  if (text !== undefined) return parseYaml(text, fileSchema);

  return { mistakes: [{ line: 1, message: "the file is not UTF-8 text, or is too large. Save it as UTF-8." }] };
}
