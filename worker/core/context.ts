import { z } from "zod";
import type { KnownBaseFailure, KnownFlake } from "./diagnosis.ts";
import type { MergeMethod, Policy } from "./policy.ts";

export interface RequiredCheck {
  name: string;
  /** Set where only one App's check will do. */
  appId?: number;
}

/** Rulesets and classic protection together: for each demand, the stricter of the two. */
export interface BranchRules {
  /** Whether a rule covers the branch. Off the default branch, a ruleset for all branches does not count. */
  protected: boolean;
  /** Without `pullwire/gate`, which is no CI. */
  requiredChecks: RequiredCheck[];
  /** Set where `pullwire/gate` is required. */
  gateCheck?: RequiredCheck;
  upToDate: boolean;
  approvals: number;
  codeOwnerReview: boolean;
  /** Whether GitHub stops counting an approval after a push or a change of base. */
  approvalsGoStale?: boolean;
  resolvedThreads: boolean;
  linearHistory: boolean;
  signedCommits: boolean;
  /** Absent where the rules leave the method open. */
  methods?: MergeMethod[];
  /** Rules that we cannot check, or that only a bypass could satisfy. */
  unsupported: string[];
  unreadable: boolean;
  /** Set where a rate limit has put off the first read of them. */
  postponed?: true;
}

export const freezeSchema = z.object({
  /** A repository's `owner/name`, or an owner. */
  target: z.string(),
  reason: z.string(),
  by: z.string(),
  at: z.number(),
});
export type Freeze = z.infer<typeof freezeSchema>;

/** What the default branch and the repository's own settings say. */
export interface Settings {
  /** The last valid policy, while `policyError` is set. */
  policy: Policy;
  policyError?: string;
  defaultBranch: string;
  defaultSha?: string;
  methods: MergeMethod[];
}

/** Everything outside a pull request that decisions about it depend on. */
export interface Context extends Settings {
  rules: BranchRules;
  freeze?: Freeze;
  flakes?: KnownFlake[];
  baseFailures?: KnownBaseFailure[];
}
