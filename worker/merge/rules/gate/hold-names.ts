import type { Policy } from "../../../core/policy.ts";

/** Lower-case words, whatever joined or decorated them: `🚫 Don't_Merge` and `DontMerge` become `dont merge`. */
function wordsOf(text: string): string {
  const spaced = text
    .normalize("NFKC")
    .replace(/['’]/g, "")
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ");

  return (spaced.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

const DO_NOT_MERGE = "(?:do ?not|dont) ?merge|dnm";
const UNFINISHED = "wip|work ?in ?progress";
const HOLD = "(?:on ?)?hold|blocked";

/** The other spellings that each default hold label stands for. They are tried on each part of `status: on hold`. */
const SPELLINGS = new Map([
  ["do not merge", new RegExp(`\\b(?:${DO_NOT_MERGE}|${UNFINISHED})\\b|^no ?merge$`)],
  ["hold", new RegExp(`(?<!\\b(?:not?|un|non) )\\b(?:${HOLD})\\b`)],
]);

export function isHoldLabel(label: string, { holdLabels }: Policy): boolean {
  const parts = [label, ...label.split(/[/:]/)].map(wordsOf);

  return holdLabels.some((listed) => {
    const words = wordsOf(listed);
    if (words === "") return listed === label;

    return words === parts[0] || parts.some((part) => SPELLINGS.get(words)?.test(part));
  });
}

const OPENS_WITH_HOLD = new RegExp(`^(?:${DO_NOT_MERGE}|${UNFINISHED})\\b`);
const ONLY_A_HOLD = new RegExp(`^(?:please )?(?:${DO_NOT_MERGE}|${UNFINISHED}|${HOLD}|draft)(?: (?:this|yet))*$`);
const IN_CAPITALS = /\bDO[ _-]?NOT[ _-]?MERGE\b|\bDON['’]?T MERGE\b|: WIP\b|\b(?:WIP|DNM)\W*$|^\s*🚧/u;
/** In `fix(draft): …` the word names a part of the code. */
const SCOPE = /^(\w+)\((?!wip\))[^)]*\)/i;

/** A title is a sentence, so the words of a hold must open it, stand apart or be in capitals: `Hold the lock` is no hold. */
export function isHoldTitle(title: string): boolean {
  const parts = title.replace(SCOPE, "$1").split(/[[\](){}:|,;!]|\s[-–—/]+\s/);

  return (
    IN_CAPITALS.test(title) ||
    OPENS_WITH_HOLD.test(wordsOf(title)) ||
    parts.some((part) => ONLY_A_HOLD.test(wordsOf(part)))
  );
}
