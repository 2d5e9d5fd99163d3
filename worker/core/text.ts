const NAME_LENGTH = 80;
/** A name in a request can be megabytes long. */
const NAME_READ = 10_000;
const NAMES_SHOWN = 8;

/** Makes a name that someone else chose safe to show to a model: one short, quoted line. */
export function quote(name: string): string {
  const characters = [
    ...name
      .slice(0, NAME_READ)
      .replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, " ")
      .trim(),
  ];
  const shown = characters.slice(0, NAME_LENGTH).join("");

  return JSON.stringify(characters.length > NAME_LENGTH ? `${shown}…` : shown);
}

/** Joins the first few items and counts the rest. */
export function list(items: readonly string[]): string {
  const shown = items.slice(0, NAMES_SHOWN).join(", ");

  return items.length > NAMES_SHOWN ? `${shown} and ${items.length - NAMES_SHOWN} more` : shown;
}

export function quoteAll(names: readonly string[]): string {
  return list([...new Set(names)].map(quote));
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}

/** GitHub compares logins, labels and repository names without regard to case. */
export function sameName(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}
