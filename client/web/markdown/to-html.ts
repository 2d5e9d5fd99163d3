import MarkdownIt, { type StateCore } from "markdown-it";

/** The parser drops what is nested deeper than this, so `render` must give up at a lesser depth. */
export const MAX_NESTING = 50;

const TASK = /^\[([ x])\]\s/i;
const ALERT = /^\[!(note|tip|important|warning|caution)\]\s*\n/i;

/** Turns the mark at the start of a list item into a checkbox, and that of a quotation into an alert. */
function tasksAndAlerts({ tokens }: StateCore): void {
  for (const [index, token] of tokens.entries()) {
    const block = tokens[index - 2];
    if (token.type !== "inline" || tokens[index - 1]?.type !== "paragraph_open") continue;

    if (block?.type === "list_item_open") {
      token.content = token.content.replace(TASK, (_, mark) => `<input type="checkbox"${mark.trim() && " checked"}>`);
    }

    const alert = block?.type === "blockquote_open" && ALERT.exec(token.content)?.[1];
    if (alert) {
      block.attrSet("data-alert", alert.toLowerCase());
      token.content = token.content.replace(ALERT, "");
    }
  }
}

const parser = new MarkdownIt({ html: true, breaks: true, linkify: true, maxNesting: MAX_NESTING });
parser.core.ruler.after("block", "tasks-and-alerts", tasksAndAlerts);
// `main.py` and `README.md` are files, although they could be hosts.
parser.linkify.set({ fuzzyLink: false });

/** The HTML that is written in the text passes through, so the result is not safe to put in a page. */
export function toHtml(markdown: string): string {
  return parser.render(markdown).trimEnd();
}
