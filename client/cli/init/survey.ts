import { parse } from "yaml";
import { readIfThere } from "../../local/files.ts";
import { git } from "../../local/git.ts";
import { isRecord } from "../../local/shape.ts";

/** What a checkout shows about how its team works. */
export interface Survey {
  /** How most of the latest pull requests were merged. A rebase leaves no trace. */
  mergeMethod?: "squash" | "merge";
  releaseBranches: string[];
  hasCi: boolean;
  /** Checks that judge a pull request's title, labels or description, and no code. */
  descriptionChecks: string[];
  hasCodecov: boolean;
  /** The people, not the teams, in CODEOWNERS, those named most often first. */
  codeOwners: string[];
  /** Globs of the files where a mistake costs most. */
  sensitivePaths: string[];
  /** The bot that proposes upgrades. */
  upgradeBot?: "Dependabot" | "Renovate";
  hasWorkflows: boolean;
}

const COMMITS_READ = 40;
const LEAST_MERGES = 3;
const MOST_LISTED = 20;

/** A line of releases, such as 2.1 or 2.x. A branch for one release, such as 2.1.3, ends with its pull request. */
const RELEASE_LINE = /v?\d+(\.\d+)?((\.\d+)*[.-](x|stable))?/.source;
const RELEASE_WORD = /(releases?|stable|lts|maint(enance)?|support|next|beta)/.source;
const RELEASE_BRANCH = new RegExp(`^(?!\\d+$)(${RELEASE_WORD}|${RELEASE_LINE}|${RELEASE_WORD}[/-]${RELEASE_LINE})$`);
const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const OTHER_CI =
  /^(\.(circleci|buildkite|semaphore|teamcity)\/|\.(travis|cirrus|drone)\.yml$|azure-pipelines|Jenkinsfile$)/;
const CI_EVENTS = ["pull_request", "pull_request_target", "push"];
const DESCRIPTION_ACTION =
  /semantic-pull-request|conventional-commits?-pr|pr-title|required-labels|require-checklist|task-list|verify-linked-issue/i;
const SENSITIVE_FOLDER = /^(?:[^/]+\/){0,3}?(?:auth|migrat(?:e|ions)|billing|payments?|crypto|terraform)(?=\/)/i;
const NOT_PRODUCT = /(^|\/)(tests?|__tests__|spec|docs?|examples?|fixtures|testdata|vendor|node_modules)\//;

export async function survey(root: string): Promise<Survey> {
  const [listed, mergeMethod, releaseBranches] = await Promise.all([
    git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"),
    usualMergeMethod(root),
    findReleaseBranches(root),
  ]);

  const files = listed.split("\0");
  const has = (pattern: RegExp): boolean => files.some((file) => pattern.test(file));
  const read = (file: string): string => readIfThere(root, file) ?? "";
  const workflows = files.filter((file) => WORKFLOW.test(file)).flatMap((file) => parseWorkflow(read(file)));
  const jobs = workflows.filter(runsOnPullRequests).flatMap((workflow) => entriesOf(workflow.jobs));

  const hasRenovate = has(/^(\.github\/)?(renovate\.json5?|\.renovaterc(\.json5?)?)$/);
  return {
    mergeMethod,
    releaseBranches,
    hasCi: jobs.length > 0 || has(OTHER_CI),
    descriptionChecks: firstFew(jobs.flatMap(([id, job]) => descriptionCheck(id, job) ?? [])),
    hasCodecov: has(/^(\.github\/)?\.?codecov\.ya?ml$/),
    codeOwners: peopleIn(read(".github/CODEOWNERS") || read("CODEOWNERS") || read("docs/CODEOWNERS")),
    sensitivePaths: sensitivePaths(files),
    upgradeBot: has(/^\.github\/dependabot\.ya?ml$/) ? "Dependabot" : hasRenovate ? "Renovate" : undefined,
    hasWorkflows: workflows.length > 0,
  };
}

async function usualMergeMethod(root: string): Promise<Survey["mergeMethod"]> {
  const isCloned = (await git(root, "for-each-ref", "refs/remotes/origin/HEAD")) !== "";
  const branch = isCloned ? "refs/remotes/origin/HEAD" : "HEAD";
  const log = ["log", "--first-parent", "--ignore-missing", "--no-show-signature", `-${COMMITS_READ}`, "--format=%s"];
  const subjects = (await git(root, ...log, branch, "--")).split("\n");

  const merges = subjects.filter((subject) => /^Merge pull request #\d+/.test(subject)).length;
  const squashes = subjects.filter((subject) => /\(#\d+\)$/.test(subject)).length;
  if (merges >= LEAST_MERGES && merges > 2 * squashes) return "merge";
  return squashes >= LEAST_MERGES && squashes > 2 * merges ? "squash" : undefined;
}

async function findReleaseBranches(root: string): Promise<string[]> {
  const newestFirst = ["for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=3)"];
  const names = await git(root, ...newestFirst, "refs/remotes");

  return firstFew(names.split("\n").filter((name) => RELEASE_BRANCH.test(name))).toSorted();
}

function parseWorkflow(text: string): Record<string, unknown>[] {
  try {
    return [parse(text, { logLevel: "error" })].filter(isRecord);
  } catch {
    // GitHub does not run it either.
    return [];
  }
}

function runsOnPullRequests({ on }: Record<string, unknown>): boolean {
  if (!isRecord(on)) return [on].flat().some((event) => CI_EVENTS.includes(String(event)));

  const isForSomeRefs = isRecord(on.push) && (on.push.branches || on.push.tags);
  return Object.keys(on).some((event) => CI_EVENTS.includes(event) && !(event === "push" && isForSomeRefs));
}

/** A job that does anything else as well has to pass on a batch. */
function descriptionCheck(id: string, { name = id, steps, strategy }: Record<string, unknown>): string | undefined {
  if (!Array.isArray(steps) || strategy || typeof name !== "string" || name.includes("${{")) return undefined;

  const actions = steps.map((step) => (isRecord(step) ? String(step.uses) : ""));
  const work = actions.filter((action) => !action.startsWith("actions/checkout@"));
  return work.length > 0 && work.every((action) => DESCRIPTION_ACTION.test(action)) ? name.trim() || id : undefined;
}

function peopleIn(codeOwners: string): string[] {
  const mentions = codeOwners.replace(/#.*/g, "").match(/(?<=\s@)[\w-]{1,39}(?=\s|$)/g) ?? [];
  const byLogin = [...Map.groupBy(mentions, (login) => login.toLowerCase())];

  return byLogin.toSorted(([, a], [, b]) => b.length - a.length).map(([login]) => login);
}

function sensitivePaths(files: string[]): string[] {
  const folders = files.filter((file) => !NOT_PRODUCT.test(file)).flatMap((file) => SENSITIVE_FOLDER.exec(file) ?? []);

  // A folder such as `app/[locale]` would be read as a pattern.
  return firstFew(folders.map((folder) => `/${folder.replace(/[^\p{L}\d./_-]/gu, "?")}/**`));
}

function entriesOf(value: unknown): [string, Record<string, unknown>][] {
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, item]) => (isRecord(item) ? [[key, item]] : []));
}

function firstFew(items: string[]): string[] {
  return [...new Set(items)].slice(0, MOST_LISTED);
}
