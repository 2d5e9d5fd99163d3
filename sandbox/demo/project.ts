import type { NewPull } from "./actor.ts";
import type { Files } from "./branch.ts";

const lines = (...text: string[]): string => `${text.join("\n")}\n`;

const manifest = (nanoid: string): string =>
  lines(JSON.stringify({ name: "widgets", private: true, type: "module", dependencies: { nanoid } }, null, 2));

/** The shop that the demo's people work on. */
export const project: Files = {
  ".github/pullwire.yml": lines("labelAll: true", "debounceMinutes: 0.1"),
  "package.json": manifest("5.0.7"),
  "src/cart.js": lines(
    "export function total(items) {",
    "  return items.reduce((sum, item) => sum + item.cents * item.quantity, 0);",
    "}",
  ),
};

/** It fails the lint job, and is left for the user's agent to fix. */
export const exercise = {
  title: "Add discount codes",
  body: "A code takes a share off the cart's total.",
  files: {
    "src/discount.js": lines(
      'const shares = new Map([["WELCOME10", 0.1]]);',
      "",
      "export function discounted(cents, code) {",
      '  console.log("discount", code);',
      "  return Math.round(cents * (1 - (shares.get(code) ?? 0)));",
      "}",
    ),
  },
} satisfies NewPull;

export const upgrade: NewPull = {
  title: "Bump nanoid from 5.0.7 to 5.0.9",
  branch: "dependabot/npm_and_yarn/nanoid-5.0.9",
  files: { "package.json": manifest("5.0.9") },
};

export const draft: NewPull = {
  title: "Sketch gift cards",
  branch: "gift-cards",
  draft: true,
  files: {
    "docs/gift-cards.md": lines("# Gift cards", "", "A card holds cents, and is spent before any other payment."),
  },
};

/** A change that is opened, reviewed, mended and merged. The review is of line 2. */
export interface Story {
  author: string;
  reviewer: string;
  title: string;
  path: string;
  first: string;
  remark: string;
  mended: string;
  answer: string;
}

const fn = (signature: string, body: string): string => lines(`export function ${signature} {`, `  ${body}`, "}");

export const stories: Story[] = [
  {
    author: "bob",
    reviewer: "carol",
    title: "Add sales tax to the total",
    path: "src/tax.js",
    first: fn("withTax(cents, rate)", "return cents * (1 + rate);"),
    remark: "This can give a fraction of a cent.",
    mended: fn("withTax(cents, rate)", "return Math.round(cents * (1 + rate));"),
    answer: "It is rounded now.",
  },
  {
    author: "carol",
    reviewer: "bob",
    title: "Ship orders from $50 for free",
    path: "src/shipping.js",
    first: fn("shipping(cents)", "return cents > 5000 ? 0 : 499;"),
    remark: "An order of exactly $50 should be free too.",
    mended: fn("shipping(cents)", "return cents >= 5000 ? 0 : 499;"),
    answer: "Good catch, fixed.",
  },
  {
    author: "bob",
    reviewer: "carol",
    title: "Search widgets by name",
    path: "src/search.js",
    first: fn("matches(widget, query)", "return widget.name.includes(query);"),
    remark: "Nobody types the capitals.",
    mended: fn("matches(widget, query)", "return widget.name.toLowerCase().includes(query.toLowerCase());"),
    answer: "It ignores case now.",
  },
];
