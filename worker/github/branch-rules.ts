import { z } from "zod";
import type { BranchRules, RequiredCheck } from "../core/context.ts";
import { isGateCheck } from "../core/gate-check.ts";
import { MERGE_METHODS } from "../core/policy.ts";
import { isProblem, unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import { type GitHub, repoParams } from "./client.ts";
import { graphql, maybe } from "./graphql.ts";
import { restList } from "./paging.ts";

type Requirement = Partial<BranchRules> & { rulesetId?: number };

/** Rules about making, deleting or rewriting the branch, or that using the merge queue satisfies. */
const IRRELEVANT = ["creation", "deletion", "non_fast_forward", "merge_queue", "copilot_code_review"];

/** An enterprise lists its rules about the repository itself, such as `repository_delete`, under every branch. */
const ABOUT_THE_REPOSITORY = /^repository_/;

/** The only two answers that mean "no rules". Any other refusal means that they could not be read. */
const NO_RULES = /Branch not protected|Upgrade to GitHub/i;

/** GitHub gives the rules for any name, and only a ruleset for all branches covers this one. */
const ANY_BRANCH = "any-branch-that-pullwire-asks-about";

const pullRequestRule = z.object({
  required_approving_review_count: z.number().default(0),
  require_code_owner_review: z.boolean().default(false),
  dismiss_stale_reviews_on_push: z.boolean().default(false),
  require_last_push_approval: z.boolean().default(false),
  required_review_thread_resolution: z.boolean().default(false),
  allowed_merge_methods: z.array(z.enum(MERGE_METHODS)).optional(),
  required_reviewers: z.array(z.unknown()).default([]),
});

const checksRule = z.object({
  strict_required_status_checks_policy: z.boolean().default(false),
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.number().nullish() })),
});

function requiredCheck(name: string, appId: number | null | undefined): RequiredCheck {
  return { name, appId: appId && appId > 0 ? appId : undefined };
}

function requirementOf({ type, parameters }: { type: string; parameters?: unknown }): Requirement {
  if (IRRELEVANT.includes(type) || ABOUT_THE_REPOSITORY.test(type)) return {};
  if (type === "required_linear_history") return { linearHistory: true };
  if (type === "required_signatures") return { signedCommits: true };

  const review = type === "pull_request" && pullRequestRule.safeParse(parameters).data;
  if (review) {
    return {
      approvals: review.required_approving_review_count,
      codeOwnerReview: review.require_code_owner_review,
      approvalsGoStale: review.dismiss_stale_reviews_on_push || review.require_last_push_approval,
      resolvedThreads: review.required_review_thread_resolution,
      methods: review.allowed_merge_methods,
      unsupported: review.required_reviewers.length > 0 ? ["required_reviewers"] : [],
    };
  }

  const checks = type === "required_status_checks" && checksRule.safeParse(parameters).data;
  if (checks) {
    return {
      upToDate: checks.strict_required_status_checks_policy,
      requiredChecks: checks.required_status_checks.map((check) => requiredCheck(check.context, check.integration_id)),
    };
  }

  return { unsupported: [type] };
}

type Branch = Record<"owner" | "repo" | "branch", string>;

async function rulesets(github: GitHub, branch: Branch): Promise<Requirement[]> {
  const route = "GET /repos/{owner}/{repo}/rules/branches/{branch}";
  const { items, truncated } = await restList((page) => github.request(route, { ...branch, ...page }), { maxPages: 5 });

  return truncated
    ? [{ unreadable: true }]
    : items.map((rule) => ({ ...requirementOf(rule), rulesetId: rule.ruleset_id }));
}

async function classicProtection(github: GitHub, branch: Branch): Promise<Requirement[]> {
  const { data } = await github.request("GET /repos/{owner}/{repo}/branches/{branch}/protection", branch);
  const { required_status_checks: checks, required_pull_request_reviews: reviews } = data;

  return [
    {
      requiredChecks:
        checks?.checks?.map(({ context, app_id }) => requiredCheck(context, app_id)) ??
        checks?.contexts.map((name) => ({ name })),
      upToDate: checks?.strict,
      approvals: reviews?.required_approving_review_count,
      codeOwnerReview: reviews?.require_code_owner_reviews,
      approvalsGoStale: reviews?.dismiss_stale_reviews || reviews?.require_last_push_approval,
      resolvedThreads: data.required_conversation_resolution?.enabled,
      linearHistory: data.required_linear_history?.enabled,
      signedCommits: data.required_signatures?.enabled,
      unsupported: data.lock_branch?.enabled ? ["lock_branch"] : [],
    },
  ];
}

/** Without Administration rights, the branch itself still says whether it is protected, and by which checks. */
async function protectionSummary(github: GitHub, branch: Branch): Promise<Requirement[]> {
  const request = github.request("GET /repos/{owner}/{repo}/branches/{branch}", branch);
  const data = (await unless(["not-found", "forbidden"], request))?.data;
  if (data?.protected === false || data?.protection?.enabled === false) return [];

  const names = data?.protection?.required_status_checks?.contexts ?? [];
  return [{ unreadable: true, requiredChecks: names.map((name) => ({ name })) }];
}

async function orElse(
  requirements: Promise<Requirement[]>,
  otherwise: () => Promise<Requirement[]>,
): Promise<Requirement[]> {
  try {
    return await requirements;
  } catch (error) {
    if (!isProblem(error, "not-found", "forbidden")) throw error;
    return NO_RULES.test(error.message) ? [] : otherwise();
  }
}

const PATTERN_QUERY = `query ProtectionPattern($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) { ref(qualifiedName: $ref) { branchProtectionRule { pattern } } }
}`;

const patternReply = z.object({
  repository: z.object({ ref: maybe(z.object({ branchProtectionRule: maybe(z.object({ pattern: z.string() })) })) }),
});

/** Whether the branch's classic protection picks it by name, as `release/*` does and `*` does not. REST cannot say. */
async function isProtectedByName(github: GitHub, { owner, repo, branch }: Branch): Promise<boolean> {
  const query = graphql(github, PATTERN_QUERY, { owner, repo, ref: `refs/heads/${branch}` }, patternReply);
  const rule = (await unless(["forbidden"], query))?.repository.ref?.branchProtectionRule;

  return /[^*/]/.test(rule?.pattern ?? "");
}

/** A rule that covers every branch says nothing about this one. */
async function targetsThisBranch(requirements: Requirement[], github: GitHub, branch: Branch): Promise<boolean> {
  const ids = requirements.flatMap(({ rulesetId }) => rulesetId ?? []);
  const hasClassic = ids.length < requirements.length;
  if (hasClassic && (await isProtectedByName(github, branch))) return true;
  if (ids.length === 0) return false;

  const general = await rulesets(github, { ...branch, branch: ANY_BRANCH });
  return ids.some((id) => general.every((rule) => !rule.unreadable && rule.rulesetId !== id));
}

export async function readBranchRules(
  github: GitHub,
  repo: RepoRef,
  name: string,
  defaultBranch?: string,
): Promise<BranchRules> {
  const branch = { ...repoParams(repo), branch: name };
  const sources = await Promise.all([
    orElse(rulesets(github, branch), async () => [{ unreadable: true }]),
    orElse(classicProtection(github, branch), () => protectionSummary(github, branch)),
  ]);

  const requirements = sources.flat();
  const checks = requirements.flatMap(({ requiredChecks = [] }) => requiredChecks);
  const any = (requirement: keyof BranchRules): boolean => requirements.some((found) => found[requirement]);
  return {
    protected: name === defaultBranch ? requirements.length > 0 : await targetsThisBranch(requirements, github, branch),
    requiredChecks: checks.filter(({ name }) => !isGateCheck(name)),
    gateCheck: checks.find(({ name }) => isGateCheck(name)),
    upToDate: any("upToDate"),
    approvals: Math.max(0, ...requirements.map(({ approvals = 0 }) => approvals)),
    codeOwnerReview: any("codeOwnerReview"),
    approvalsGoStale: any("approvalsGoStale"),
    resolvedThreads: any("resolvedThreads"),
    linearHistory: any("linearHistory"),
    signedCommits: any("signedCommits"),
    methods: any("methods")
      ? MERGE_METHODS.filter((method) => requirements.every(({ methods }) => methods?.includes(method) ?? true))
      : undefined,
    unsupported: [...new Set(requirements.flatMap(({ unsupported = [] }) => unsupported))],
    unreadable: any("unreadable"),
  };
}
