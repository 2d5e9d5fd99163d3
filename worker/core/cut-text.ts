/** The most of a body that a snapshot keeps. */
export const BODY_LENGTH = 4000;

const NOTICE = /\n\[(\d+) more characters on GitHub\]$/;

/** The start of a text, with a notice of how much is missing. */
export function cutText(text: string, length: number): string {
  const missing = text.length - length;

  return missing > 0 ? `${text.slice(0, length).toWellFormed()}\n[${missing} more characters on GitHub]` : text;
}

export function isCut(text: string): boolean {
  return NOTICE.test(text);
}

/** How long it was before it was cut. */
export function wholeLength(text: string): number {
  const notice = NOTICE.exec(text);

  return notice ? notice.index + Number(notice[1]) : text.length;
}
