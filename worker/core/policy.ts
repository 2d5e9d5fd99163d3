import { isMap, isScalar, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { describeIssue, lineOverLimit, strictObject } from "./input.ts";

export const POLICY_PATH = ".github/pullwire.yml";
export const MERGE_METHODS = ["squash", "merge", "rebase"] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

/** The parser's time grows with the square of the keys and aliases. Each entry of a list is three tokens. */
const MAX_TOKENS = 6000;

const name = z.string().trim().min(1);
const names = z.array(name).max(200);
const logins = z.array(name.transform((login) => login.replace(/^@/, ""))).max(200);

/** The keys that say when reports are sent, which a monitor may set for itself. */
export const timingShape = {
  debounceMinutes: z.number().min(0).max(60),
  maxCiWaitMinutes: z.number().min(0).max(1440),
  flushOnCiFailure: z.boolean(),
  announceOnStart: z.boolean(),
};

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
  holdLabels: names,
  longLivedBranches: names,
  mergeMethod: z.string().toLowerCase().pipe(z.enum(MERGE_METHODS)).optional(),
  autoMerge: z.boolean(),
  allowNoChecks: z.boolean(),
  mergeQueue: z.boolean(),
  batchIgnoreChecks: names,
  stallMinutes: z.number().min(0).max(43_200).optional(),
});

const fileSchema = policySchema.partial();

export type Policy = z.infer<typeof policySchema>;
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
  holdLabels: ["do-not-merge", "hold"],
  longLivedBranches: [],
  autoMerge: false,
  allowNoChecks: false,
  mergeQueue: true,
  batchIgnoreChecks: [],
  flushOnCiFailure: true,
  announceOnStart: true,
};

/** What is stored together with a policy has this version, and so is read again when a key or a default changes. */
export const POLICY_VERSION = JSON.stringify([Object.keys(policySchema.shape), defaultPolicy]);

/** A policy that another release stored. The keys that it lacks take their defaults. */
export const storedPolicySchema = z.object(fileSchema.shape).transform((stored) => ({ ...defaultPolicy, ...stored }));

export interface PolicyFile {
  repo: string;
  /** Absent where the file exists and GitHub does not give it as text. */
  text?: string;
  /** Set where it is only there as `pullwire.yaml`. Ignoring it would silently drop its holds. */
  misnamed?: boolean;
}

/** Lays the files over the defaults, later ones on top. */
export function parsePolicy(files: PolicyFile[]): { policy: Policy } | { error: string } {
  const policy = { ...defaultPolicy };

  for (const file of files) {
    if (file.misnamed) return { error: `.github/pullwire.yaml in ${file.repo} must be named ${POLICY_PATH}` };

    const parsed = parseFile(file.text);
    if (typeof parsed === "string") return { error: `${POLICY_PATH} in ${file.repo}, ${parsed}` };
    Object.assign(policy, parsed);
  }

  return { policy };
}

function parseFile(text: string | undefined): Partial<Policy> | string {
  if (text === undefined) return "line 1: the file is not UTF-8 text, or is too large. Save it as UTF-8.";

  const lines = new LineCounter();
  // The parser takes neither a lone CR as the end of a line, nor a pasted no-break space as a space.
  const plain = text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const excess = lineOverLimit(plain, MAX_TOKENS);
  if (excess) return `line ${excess}: the file has too many entries. Keep to the documented keys, and 200 in a list.`;

  const document = parseDocument(plain, { lineCounter: lines, prettyErrors: false, stringKeys: true });
  const at = (offset: number, message: string): string => `line ${lines.linePos(offset).line}: ${message}`;

  const [syntax] = document.errors;
  if (syntax) return at(syntax.pos[0], syntax.message);

  // A key with nothing after it, such as a list whose items are all commented out, keeps its default.
  const pairs = isMap(document.contents) ? document.contents.items : [];
  if (isMap(document.contents)) {
    document.contents.items = pairs.filter(
      ({ key, value }) => !(String(key) in fileSchema.shape && isScalar(value) && value.value === null),
    );
  }

  let values: unknown;
  try {
    values = document.toJS() ?? {};
  } catch (error) {
    return at(0, `${error instanceof Error ? error.message : error}. Put a value that starts with * in quotes.`);
  }

  const parsed = fileSchema.safeParse(values);
  if (parsed.success) return parsed.data;

  const mistakes = parsed.error.issues.slice(0, 5).map((issue) => {
    const key = issue.code === "unrecognized_keys" ? issue.keys[0] : issue.path[0];
    const pair = pairs.find((candidate) => String(candidate.key) === key);
    return at(pair?.key?.range[0] ?? 0, describeIssue(issue));
  });
  return mistakes.join("; ");
}
