import { fn, GADGETS, lines, STOREFRONT } from "./project.ts";

/** The scripted agents, by their person. */
export const TEAM = { alice: ["reviewer"], bob: ["claude", "codex", "laptop"], carol: ["cursor", "pi"] };

/** Something wrong with line 2, which a reviewer finds and the author mends. */
export interface Flaw {
  id: string;
  title: string;
  remediation: string;
  mended: string;
}

export interface Story {
  repo: string;
  title: string;
  /** Agents, as `login/name`. */
  author: string;
  reviewer: string;
  second?: { agent: string; verdict: "agree" | "mixed" };
  path: string;
  first: string;
  /** One for each round in which changes are requested. */
  flaws: Flaw[];
}

export const stories: Story[] = [
  {
    repo: GADGETS,
    title: "Add sales tax to the total",
    author: "bob/claude",
    reviewer: "carol/pi",
    second: { agent: "alice/reviewer", verdict: "agree" },
    path: "src/tax.js",
    first: fn("withTax(cents, rate)", "return cents * (1 + rate);"),
    flaws: [
      {
        id: "fraction",
        title: "The total can be a fraction of a cent",
        remediation: "Round the result.",
        mended: fn("withTax(cents, rate)", "return Math.round(cents * (1 + rate));"),
      },
    ],
  },
  {
    repo: STOREFRONT,
    title: "Explain how refunds work",
    author: "carol/cursor",
    reviewer: "bob/codex",
    path: "docs/refunds.md",
    first: lines("# Refunds", "A refund goes back to the card that paid, within five days."),
    flaws: [],
  },
  {
    repo: STOREFRONT,
    title: "Ship orders from $50 for free",
    author: "carol/cursor",
    reviewer: "bob/codex",
    second: { agent: "alice/reviewer", verdict: "mixed" },
    path: "src/shipping.js",
    first: fn("shipping(cents)", "return cents > 5000 ? 0 : 499;"),
    flaws: [
      {
        id: "boundary",
        title: "An order of exactly $50 pays for shipping",
        remediation: "Compare with >=.",
        mended: fn("shipping(cents)", "return cents >= 5000 ? 0 : 499;"),
      },
    ],
  },
  {
    repo: GADGETS,
    title: "Sort gadgets by price",
    author: "carol/pi",
    reviewer: "alice/reviewer",
    second: { agent: "bob/codex", verdict: "agree" },
    path: "src/sort.js",
    first: fn("byPrice(gadgets)", "return gadgets.toSorted((left, right) => left.cents - right.cents);"),
    flaws: [],
  },
  {
    repo: STOREFRONT,
    title: "Search the catalogue by name",
    author: "bob/claude",
    reviewer: "carol/pi",
    path: "src/search.js",
    first: fn("matches(item, query)", "return item.name.includes(query);"),
    flaws: [
      {
        id: "capitals",
        title: "A query in lower case finds nothing",
        remediation: "Ignore case on both sides.",
        mended: fn("matches(item, query)", "return item.name.toLowerCase().includes(query.toLowerCase());"),
      },
    ],
  },
];

const refund = (body: string): string => fn("refund(order, cents)", body);

/** Its reviewer is never satisfied, so the rounds run out. */
export const deadlock: Story = {
  repo: GADGETS,
  title: "Allow partial refunds",
  author: "bob/claude",
  reviewer: "carol/pi",
  second: { agent: "alice/reviewer", verdict: "agree" },
  path: "src/refund.js",
  first: refund("return order.pay(-cents);"),
  flaws: [
    {
      id: "too-much",
      title: "A refund can exceed what was paid",
      remediation: "Cap it at the order's total.",
      mended: refund("return order.pay(-Math.min(cents, order.total));"),
    },
    {
      id: "twice",
      title: "Two refunds can together exceed the total",
      remediation: "Subtract what was refunded before.",
      mended: refund("return order.pay(-Math.min(cents, order.total - order.refunded));"),
    },
    {
      id: "race",
      title: "Two refunds at the same moment both pass the cap",
      remediation: "Take the order's lock first.",
      mended: refund("return order.locked(() => order.pay(-Math.min(cents, order.total - order.refunded)));"),
    },
  ],
};

/** Its reviewer claims it and is never heard of again. */
export const slowReview: Story = {
  repo: STOREFRONT,
  title: "Cache the catalogue at the edge",
  author: "carol/cursor",
  reviewer: "bob/codex",
  path: "src/cache.js",
  first: fn("cacheControl(page)", 'return page.personal ? "private" : "public, max-age=60";'),
  flaws: [],
};
