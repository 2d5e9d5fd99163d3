import type { Reason } from "./reason.ts";
import { type Commit, isOfHead, type Snapshot } from "./snapshot.ts";
import { quote, sameName } from "./text.ts";

const DEPENDENCY_BOTS = ["dependabot", "renovate"] as const;

export type DependencyBot = (typeof DEPENDENCY_BOTS)[number];

/** One name for REST's `dependabot[bot]`, GraphQL's `dependabot` and the `app/dependabot` that `gh` prints. */
export function botName(spelling: string): string {
  return spelling
    .trim()
    .toLowerCase()
    .replace(/^app\/|\[bot\]$/g, "");
}

export function dependencyBot(actor: { login: string; bot: boolean }): DependencyBot | undefined {
  return actor.bot ? DEPENDENCY_BOTS.find((name) => name === botName(actor.login)) : undefined;
}

/**
 * The commits that its bot did not make. An `update` is GitHub's own and left the diff as it was, as the merge queue's
 * merge of the base does. Any other is `foreign`.
 */
export function addedCommits(pull: Snapshot): ("update" | "foreign")[] {
  const isBots = ({ authorLogin = "" }: Commit): boolean => sameName(authorLogin, pull.author.login);

  return pull.commits.flatMap((commit, index) => {
    if (!commit.signedByGitHub) return "foreign";
    if (isBots(commit)) return [];

    return isOfHead(pull, commit.sha) && isOfHead(pull, pull.commits[index - 1]?.sha) ? "update" : "foreign";
  });
}

const ORDERS = String.raw`(?:(?:squash|merge|automerge|land|queue|requeue|approve|deploy|ship|delegate)\b|[rd][+=])`;

/** What other bots take as an order from whoever may push. They would carry it out without the gate. */
const COMMANDS = [
  // Dependabot, Mergify, Homu and the like: an order after a mention.
  new RegExp(String.raw`(?<!\w)@[\w/[\]-]{1,60}[:,]?\s+${ORDERS}`, "i"),
  /(?<!\w)@(?:dependabot|mergify(?:io)?)(?:\[bot\])?\s+(?:close|reopen|ignore|backport|copy)\b/i,
  new RegExp(String.raw`^[ \t]*(?:bors:?\s+${ORDERS}|[.!]${ORDERS}(?!\S)|atlantis\s+apply\b)`, "im"),
  // Prow and ChatOps workflows: any line that starts with a slash and a word. A path has a second slash.
  /^[ \t]*\/[a-z][\w-]{1,40}(?=\s|$)/im,
];

/** The first words of a text that a bot could take as an order. */
export function commandIn(text: string): string | undefined {
  const visible = text.normalize("NFKC").replace(/\p{Cf}/gu, "");

  return COMMANDS.map((pattern) => pattern.exec(visible)?.[0]).find(Boolean);
}

/** Says why a text may not be posted in a person's name without them, if it may not. */
export function botCommandIn(text: string): Reason | undefined {
  const command = commandIn(text);
  if (!command) return undefined;

  const detail = `a bot could take ${quote(command)} as your person's order. Reword it, or ask them to post it`;
  return { code: "bot-command", detail };
}
