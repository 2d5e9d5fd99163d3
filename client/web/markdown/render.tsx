import "./markdown.css";
import { Parser } from "htmlparser2";
import { type ComponentChildren, toChildArray } from "preact";
import { plain } from "../review/plain.tsx";
import { elementOf, type Tag } from "./elements.tsx";
import { MAX_NESTING, toHtml } from "./to-html.ts";

/** More than the server keeps of any text. */
const MAX_LENGTH = 10_000;
/** Short rows of a table are filled up, so a few hundred characters can ask for far more. */
const MAX_NODES = 3000;
const MAX_DEPTH = MAX_NESTING - 10;

/** Bots put a zero-width space after `@` and `#`, so that release notes mention nobody. */
const BROKEN_MENTION = /(?<=[@#])\u200b/g;

/** Gives nothing for a text that is too long, too deep or in too many parts to draw quickly. */
export function render(markdown: string, base?: string): ComponentChildren[] | undefined {
  if (markdown.length > MAX_LENGTH) return undefined;

  const top: ComponentChildren[] = [];
  const ancestors: Tag[] = [];
  const siblings = (): ComponentChildren[] => ancestors.at(-1)?.children ?? top;
  let text = "";
  let nodes = 0;
  let isTooMuch = false;

  const endText = (): void => {
    // A text of nothing but comments must come to nothing.
    if (top.length + ancestors.length === 0) text = text.trimStart();

    const pieces = text ? toChildArray(plain(text.replace(BROKEN_MENTION, ""))) : [];
    if (pieces.length > 0) siblings().push(pieces);
    nodes += pieces.length;
    text = "";

    isTooMuch ||= nodes > MAX_NODES || ancestors.length > MAX_DEPTH;
    if (isTooMuch) parser.pause();
  };

  const parser = new Parser({
    ontext(piece) {
      text += piece;
    },
    onopentag(name, attributes) {
      endText();
      ancestors.push({ name, attributes, children: [] });
      nodes++;
    },
    onclosetag() {
      endText();
      const tag = ancestors.pop();
      if (tag) siblings().push(elementOf(tag, { ancestors, base }));
    },
    onend: endText,
  });

  parser.end(toHtml(markdown));
  return isTooMuch ? undefined : top;
}
