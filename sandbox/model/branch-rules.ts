import { posix } from "node:path";
import {
  type BranchProtection,
  type MergeMethod,
  mergeMethods,
  type Repo,
  type Role,
  type Ruleset,
} from "../state/records.ts";
import type { World } from "../state/world.ts";
import { atLeast, type Caller, roleOf } from "./access.ts";
import { mergeQueueRule, type Protection, pullRequestRule, statusChecksRule } from "./rule-inputs.ts";

export type RequiredCheck = { context: string; appId?: number };

/** What one ruleset, or classic protection, asks of a branch. */
export type Rules = {
  checks: RequiredCheck[];
  upToDate: boolean;
  reviews?: { count: number; codeOwners: boolean; dismissStale: boolean; lastPush: boolean };
  resolvedThreads: boolean;
  signatures: boolean;
  methods: MergeMethod[];
  queue?: MergeMethod;
  linearHistory: boolean;
  locked: boolean;
  /** Only a ruleset has a say in the creation of a branch. */
  creation?: { blocked: boolean; needsChecks: boolean };
  blocksDeletion: boolean;
  blocksForcePush: boolean;
  exempts(caller: Caller): boolean;
};

const rolesById: Record<number, Role> = { 2: "maintain", 4: "write", 5: "admin" };
const linear = (methods: readonly MergeMethod[], isLinear: boolean): MergeMethod[] =>
  methods.filter((method) => !isLinear || method !== "merge");

export function rulesetsFor(world: World, repo: Repo, branch: string): Ruleset[] {
  const matches = (pattern: string): boolean =>
    pattern === "~ALL" ||
    (pattern === "~DEFAULT_BRANCH"
      ? branch === repo.defaultBranch
      : posix.matchesGlob(`refs/heads/${branch}`, pattern));

  return world.db.rulesets.of(repo.id).filter(({ input }) => {
    const { include, exclude } = input.conditions.ref_name;
    return (
      input.enforcement === "active" && input.target === "branch" && include.some(matches) && !exclude.some(matches)
    );
  });
}

/** One rule applies: the one that names the branch, or else the oldest whose pattern matches. */
export function protectionFor(world: World, repo: Repo, branch: string): BranchProtection | undefined {
  const protections = world.db.protections.of(repo.id);

  return (
    protections.find((protection) => protection.branch === branch) ??
    protections.find((protection) => posix.matchesGlob(branch, protection.branch))
  );
}

export function readRuleset(world: World, repo: Repo, input: Ruleset["input"]): Rules {
  const parameters = new Map(input.rules.map((rule) => [rule.type, rule.parameters ?? {}]));
  const pull = pullRequestRule.optional().parse(parameters.get("pull_request"));
  const checks = statusChecksRule.optional().parse(parameters.get("required_status_checks"));
  const queue = mergeQueueRule.optional().parse(parameters.get("merge_queue"));

  return {
    checks:
      checks?.required_status_checks.map((check) => ({ context: check.context, appId: check.integration_id })) ?? [],
    upToDate: checks?.strict_required_status_checks_policy ?? false,
    reviews: pull && {
      count: pull.required_approving_review_count,
      codeOwners: pull.require_code_owner_review,
      dismissStale: pull.dismiss_stale_reviews_on_push,
      lastPush: pull.require_last_push_approval,
    },
    resolvedThreads: pull?.required_review_thread_resolution ?? false,
    signatures: parameters.has("required_signatures"),
    methods: linear(pull?.allowed_merge_methods ?? mergeMethods, parameters.has("required_linear_history")),
    queue: mergeMethods.find((method) => method.toUpperCase() === queue?.merge_method),
    linearHistory: parameters.has("required_linear_history"),
    locked: parameters.has("update"),
    creation: { blocked: parameters.has("creation"), needsChecks: !checks?.do_not_enforce_on_create },
    blocksDeletion: parameters.has("deletion"),
    blocksForcePush: parameters.has("non_fast_forward"),
    exempts: ({ login, installation }) =>
      input.bypass_actors.some(({ actor_type: type, actor_id: id }) => {
        if (type === "Integration") return installation?.appId === id;
        if (type === "OrganizationAdmin") return world.account(repo.owner).members[login] === "admin";
        if (type === "Team") return world.db.teams.get(id ?? undefined)?.members.includes(login);
        return type === "RepositoryRole" && atLeast(roleOf(world, login, repo), rolesById[id ?? 0] ?? "admin");
      }),
  };
}

export function classicChecks({ required_status_checks: required }: Protection): RequiredCheck[] {
  if (!required?.checks.length) return required?.contexts.map((context) => ({ context })) ?? [];
  return required.checks.map(({ context, app_id: id }) => ({ context, appId: id && id > 0 ? id : undefined }));
}

function readProtection(world: World, repo: Repo, input: Protection): Rules {
  const reviews = input.required_pull_request_reviews ?? undefined;
  return {
    checks: classicChecks(input),
    upToDate: input.required_status_checks?.strict ?? false,
    reviews: reviews && {
      count: reviews.required_approving_review_count,
      codeOwners: reviews.require_code_owner_reviews,
      dismissStale: reviews.dismiss_stale_reviews,
      lastPush: reviews.require_last_push_approval,
    },
    resolvedThreads: input.required_conversation_resolution,
    signatures: input.required_signatures,
    methods: linear(mergeMethods, input.required_linear_history),
    linearHistory: input.required_linear_history,
    locked: input.lock_branch,
    blocksDeletion: !input.allow_deletions,
    blocksForcePush: !input.allow_force_pushes,
    exempts: ({ login }) => !input.enforce_admins && roleOf(world, login, repo) === "admin",
  };
}

export function rulesFor(world: World, repo: Repo, branch: string): Rules[] {
  const protection = protectionFor(world, repo, branch);
  const rulesets = rulesetsFor(world, repo, branch).map(({ input }) => readRuleset(world, repo, input));
  return protection ? [...rulesets, readProtection(world, repo, protection.input)] : rulesets;
}

/** The rules that this caller cannot bypass. */
export const bindingRules = (world: World, caller: Caller, repo: Repo, branch: string): Rules[] =>
  rulesFor(world, repo, branch).filter((rules) => !rules.exempts(caller));
