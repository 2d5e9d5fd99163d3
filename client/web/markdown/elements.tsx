import { type ComponentChildren, h } from "preact";
import { sentence } from "../format.ts";
import type { Tone } from "../ui/index.ts";

export interface Tag {
  name: string;
  attributes: Record<string, string | undefined>;
  children: ComponentChildren[];
}

interface Place {
  /** The tags around this one. */
  ancestors: Tag[];
  /** What a relative link is relative to. */
  base?: string;
}

/** Kept, without their attributes. */
const PLAIN = new Set(
  "b br dd del div dl dt em hr i ins kbd li p pre s samp strong sub summary sup tbody tfoot thead tr ul".split(" "),
);
/** Left out with all that they hold. Any other unknown tag leaves its content. */
const UNSHOWN = new Set(["script", "style", "template"]);

const ALERT_TONES = new Map<string, Tone>([
  ["note", "blue"],
  ["tip", "green"],
  ["important", "accent"],
  ["warning", "amber"],
  ["caution", "red"],
]);

/** What a tag becomes. Only what is written here reaches the page, so no text can run a script or load anything. */
export function elementOf({ name, attributes, children }: Tag, place: Place): ComponentChildren {
  if (PLAIN.has(name)) return h(name, null, ...children);
  if (UNSHOWN.has(name)) return null;

  // A comment's headings are not the page's, so they stay out of its outline.
  if (/^h[1-6]$/.test(name)) return <div data-heading={name}>{children}</div>;

  switch (name) {
    case "a":
      return link(attributes.href, children, place);
    case "img":
      return link(
        attributes.src,
        <span class="image">{attributes.alt ? `Image: ${attributes.alt}` : "Image"}</span>,
        place,
      );
    case "code":
      return attributes.class === "language-suggestion" ? suggestion(children) : <code>{children}</code>;
    case "blockquote":
      return quotation(attributes["data-alert"] ?? "", children);
    case "details":
      return <details open={"open" in attributes}>{children}</details>;
    case "ol":
      return <ol start={Number(attributes.start ?? 1)}>{children}</ol>;
    case "input":
      return attributes.type === "checkbox" && checkbox("checked" in attributes);
    case "table":
      // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
      return <table tabIndex={0}>{children}</table>;
    case "td":
    case "th": {
      const align = /center|right/.exec(attributes.align ?? attributes.style ?? "")?.[0];
      return h(name, { "data-align": align, colSpan: attributes.colspan, rowSpan: attributes.rowspan }, children);
    }
    default:
      return children;
  }
}

function link(address: string | undefined, content: ComponentChildren, { ancestors, base }: Place): ComponentChildren {
  const url = address && URL.canParse(address, base) ? new URL(address, base) : undefined;
  if (!url || !/^(https?|mailto):$/.test(url.protocol) || ancestors.some(({ name }) => name === "a")) return content;

  return (
    <a class="link" href={url.href} target="_blank" rel="noreferrer">
      {content}
    </a>
  );
}

function suggestion(lines: ComponentChildren[]): ComponentChildren {
  return (
    <>
      <span class="caption">{lines.length > 0 ? "Suggested change" : "Suggested change: delete these lines"}</span>
      {lines.length > 0 && <code class="suggestion">{lines}</code>}
    </>
  );
}

function quotation(alert: string, content: ComponentChildren): ComponentChildren {
  const tone = ALERT_TONES.get(alert);

  return (
    <blockquote data-tone={tone}>
      {tone && <strong class="alert">{sentence(alert)}</strong>}
      {content}
    </blockquote>
  );
}

function checkbox(checked: boolean): ComponentChildren {
  return <input type="checkbox" disabled checked={checked} aria-label={checked ? "Done" : "To do"} />;
}
