import { pullName } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { sameName } from "../../core/text.ts";
import { agentsOf } from "./entry.ts";

export interface RowFilter {
  author?: string;
  /** `login/name`, or either half. */
  agent?: string;
  /** Words that must all appear in the title, `owner/name#12`, the author, the branch or a label. */
  q?: string;
}

/** One bot has three spellings: `dependabot[bot]`, `dependabot` and `app/dependabot`. */
function isAuthor({ author }: Row, wanted: string): boolean {
  return sameName(author.login, wanted) || sameName(author.login, `${wanted.replace(/^app\//i, "")}[bot]`);
}

function involves(row: Row, wanted: string): boolean {
  return agentsOf(row).some((agent) => [agent, ...agent.split("/")].some((name) => sameName(name, wanted)));
}

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

/** A row is replaced and never changed, so its text is folded once. */
const texts = new WeakMap<Row, string>();

function mentions(row: Row, words: string[]): boolean {
  const text =
    texts.get(row) ?? fold([row.title, pullName(row), row.author.login, row.headRef, ...row.labels].join(" "));
  texts.set(row, text);

  return words.every((word) => text.includes(word));
}

export function rowMatcher({ author, agent, q }: RowFilter): (row: Row) => boolean {
  const words = q ? fold(q).split(/\s+/) : undefined;

  return (row) =>
    (!author || isAuthor(row, author)) && (!agent || involves(row, agent)) && (!words || mentions(row, words));
}
