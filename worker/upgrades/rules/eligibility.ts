import { botName, dependencyBot } from "../../core/bots.ts";
import { given, type Reason } from "../../core/reason.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { sameName } from "../../core/text.ts";
import type { SizeLimits } from "../../merge/rules/index.ts";

export const UPGRADE_CAPS: SizeLimits = { maxFiles: 10, maxLines: 4000 };

/** A commit's author is whatever its pusher wrote, so only GitHub's signature shows that it is the bot's. */
export function authorRefusals(pull: Snapshot, allowlist?: readonly string[]): Reason[] {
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
