import type { Snapshot } from "../../core/snapshot.ts";
import { sameName } from "../../core/text.ts";

const MAX_ISSUES = 3;

/** GitHub's closing keywords, before `#12`, `owner/name#12` or an issue's URL. */
const CLOSING =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:([\w.-]+\/[\w.-]+)?#|https?:\/\/[^/\s]+\/([\w.-]+\/[\w.-]+)\/issues\/)(\d{1,9})\b/gi;

/** A template's example is often in a comment. */
const HIDDEN = /<!--.*?-->/gs;

/** The issues of its own repository that its description says it closes. */
export function linkedIssues({ body, repo, number }: Pick<Snapshot, "body" | "repo" | "number">): number[] {
  const numbers = [...body.replace(HIDDEN, "").matchAll(CLOSING)]
    .filter(([, named, linked]) => sameName(named ?? linked ?? repo.name, repo.name))
    .map((match) => Number(match[3]));

  return [...new Set(numbers)].filter((issue) => issue !== number).slice(0, MAX_ISSUES);
}
