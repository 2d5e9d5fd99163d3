import { expect, test } from "vitest";
import { splitSuggestion, withoutBoilerplate } from "./boilerplate.ts";

const fold = (title, text) => `<details>\n<summary>${title}</summary>\n\n${text}\n\n</details>`;
const SUGGESTION = "```suggestion\nconst total = 0;\n```";

test("hidden comments and folded boilerplate go, and a folded suggestion stays", () => {
  const body = [
    "Start at zero.",
    "<!-- state:\nabc -->",
    fold("Committable suggestion", `> Check it before you commit.\n\n${SUGGESTION}`),
    fold("Prompt for AI agents", "```\nIn cart.ts, fix the total.\n```"),
    "<!-- generated -->",
  ].join("\n\n");

  expect(withoutBoilerplate(body)).toEqual({
    text: `Start at zero.\n\n${SUGGESTION}`,
    removed: "2 hidden comments, 2 folded blocks",
  });
});

test("remarks that are folded stay, less the boilerplate among them", () => {
  const remark = fold("src/cart.ts (1)", `Rename it.\n\n${fold("Prompt for AI agents", "Rename it.")}`);
  const { text } = withoutBoilerplate(
    `One remark.\n\n${fold("Nitpick comments (1)", remark)}\n${fold("Tips", "Ask me.")}`,
  );

  expect(text).toBe("One remark.\n\nNitpick comments (1)\n\nsrc/cart.ts (1)\n\nRename it.");
});

test.for([
  ["tags in code", "Use `<!-- x -->`:\n\n```html\n<details>\n\n\n\n<!-- y --></details>\n```"],
  ["tags in a suggestion", "````suggestion\n<!-- toc -->\n```\n<details></details>\n````"],
  ["a comment that is all folded", fold("Report", "It leaks.")],
  ["a fold or a comment that never ends", "See <details> here <!-- and on"],
  ["an end without a start", "It is </details> odd."],
])("%s is left as it is", ([, body]) => {
  expect(withoutBoilerplate(body)).toEqual({ text: body });
});

test("Windows' line endings change nothing", () => {
  const body = `Start at zero.\n\n${fold("More", SUGGESTION)}`.replaceAll("\n", "\r\n");

  expect(splitSuggestion(withoutBoilerplate(body).text)).toEqual({
    body: "Start at zero.",
    suggestion: "const total = 0;",
  });
});

test("an empty suggestion is one, and a choice of two stays in the text", () => {
  expect(splitSuggestion("Drop it.\n```suggestion\n```")).toEqual({ body: "Drop it.", suggestion: "" });
  expect(splitSuggestion(`${SUGGESTION}\nor\n${SUGGESTION}`).suggestion).toBeUndefined();
});

test.for(["> ", "   "])(
  "a suggestion whose lines begin with %j stays in the text, since that is no part of it",
  (margin) => {
    const body = `${SUGGESTION.replace(/^/gm, margin)}\n\nNot like that.`;

    expect(splitSuggestion(body)).toEqual({ body });
  },
);

test.for(["~", "`", "```suggestion\n", "<details>", "<details></details>", "<!--", "> ", " \n"])(
  "the longest comment of nothing but %j keeps its first words",
  (unit) => {
    const body = `Look.\n${unit.repeat(65_000 / unit.length)}`;

    expect(splitSuggestion(withoutBoilerplate(body).text).body).toMatch(/^Look\./);
  },
);
