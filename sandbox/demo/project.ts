import type { NewPull } from "./actor.ts";
import type { Files } from "./branch.ts";

export const lines = (...text: string[]): string => `${text.join("\n")}\n`;

export const manifest = (nanoid: string): string =>
  lines(JSON.stringify({ name: "widgets", private: true, type: "module", dependencies: { nanoid } }, null, 2));

export const GADGETS = "acme/gadgets";
export const STOREFRONT = "acme/storefront";
export const CHECKOUT = "acme/checkout";

export const POLICY_PATH = ".github/pullwire.yml";
export const policyText = lines("autoMerge: true", "labelAll: true", "debounceMinutes: 0.1", "ciGraceSeconds: 5");
export const policy: Files = { [POLICY_PATH]: policyText };

/** The shop that the demo's people work on. */
export const project: Files = {
  ...policy,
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

/** A file of one function, whose body is line 2. */
export function fn(signature: string, body: string): string {
  return lines(`export function ${signature} {`, `  ${body}`, "}");
}
