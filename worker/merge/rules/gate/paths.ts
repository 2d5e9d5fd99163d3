import type { ChangedFile } from "../../../core/changed-file.ts";
import { botName, dependencyBot } from "../../../core/dependency-bots.ts";
import type { Reason } from "../../../core/reason.ts";
import { given } from "../../../core/reason.ts";
import type { Snapshot } from "../../../core/snapshot.ts";
import { sameName } from "../../../core/text.ts";
import { guardedPaths, nonTrivial, type SizeLimits, sizeRefusals } from "../trivial/index.ts";

const TRIVIAL_CAPS: SizeLimits = { maxFiles: 10, maxLines: 200 };
export const UPGRADE_CAPS: SizeLimits = { maxFiles: 10, maxLines: 4000 };

/** What a caller passes can tighten a limit, and never widen it. */
export function tighten(caps: SizeLimits, asked: Partial<SizeLimits>): SizeLimits {
  return {
    maxFiles: Math.min(caps.maxFiles, asked.maxFiles ?? Infinity),
    maxLines: Math.min(caps.maxLines, asked.maxLines ?? Infinity),
  };
}

/** GitHub cuts its lists short without saying so. */
export function unlisted(pull: Snapshot, files: readonly ChangedFile[]): Reason[] {
  if (files.length === pull.changedFiles) return [];

  return [{ code: "truncated", detail: `only ${files.length} of its ${pull.changedFiles} changed files were read` }];
}

/** By the pull request's own totals or by its files, whichever are larger. */
export function oversize(pull: Snapshot, files: readonly ChangedFile[], limits: SizeLimits): Reason[] {
  const listedLines = files.reduce((sum, { additions, deletions }) => sum + additions + deletions, 0);
  const size = {
    files: Math.max(pull.changedFiles, files.length),
    lines: Math.max(pull.additions + pull.deletions, listedLines),
  };

  return sizeRefusals(size, limits);
}

export function expediteRefusals(pull: Snapshot, files: readonly ChangedFile[], asked: Partial<SizeLimits>): Reason[] {
  const content = files.length > 0 || pull.changedFiles === 0 ? nonTrivial(files) : [];

  return [...content, ...oversize(pull, files, tighten(TRIVIAL_CAPS, asked)), ...unlisted(pull, files)];
}

export function autoMergeRefusals(pull: Snapshot, files: readonly ChangedFile[]): Reason[] {
  return [...guardedPaths(files), ...unlisted(pull, files)];
}

/** A commit's author is whatever its pusher wrote, so it takes GitHub's signature to make it the bot's. */
export function notABotsOwn(pull: Snapshot, allowlist?: readonly string[]): Reason[] {
  const bot = dependencyBot(pull.author);
  if (!bot) return [{ code: "not-a-dependency-bot", detail: `${pull.author.login} is not Dependabot or Renovate` }];

  const foreign = pull.commits.some(
    ({ authorLogin = "", signedByGitHub }) => !signedByGitHub || !sameName(authorLogin, pull.author.login),
  );

  return given([
    allowlist?.some((name) => botName(name) === bot) === false && {
      code: "bot-not-allowed",
      detail: `${pull.author.login} is not in botAllowlist`,
    },
    (foreign || pull.commits.length === 0 || pull.truncated.includes("commits")) && {
      code: "foreign-commit",
      detail: `not every commit is ${pull.author.login}'s and signed by GitHub`,
    },
  ]);
}
