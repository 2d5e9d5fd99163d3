import type { Sandbox } from "../index.ts";
import type { Cast, NewPull } from "./actor.ts";
import { fn, GADGETS, manifest, STOREFRONT } from "./project.ts";
import type { Pull } from "./pull.ts";

interface Waiting extends NewPull {
  by: string;
  minutesAgo: number;
  /** What happened to it after its first CI run. */
  since?(pull: Pull, cast: Cast, sandbox: Sandbox): Promise<unknown>;
}

/** Pull requests that stay as they are until the user steps in. */
export const backlog: Waiting[] = [
  {
    repo: STOREFRONT,
    by: "carol",
    minutesAgo: 310,
    title: "Show prices in the shopper's currency",
    branch: "local-prices",
    files: {
      "src/cart.js": fn("total(items, rate)", "return items.reduce((sum, item) => sum + item.cents * rate, 0);"),
    },
    since: (pull, cast) =>
      cast
        .actor("alice")
        .branch("main", pull.repo)
        .push({ "src/cart.js": fn("total(items)", "return Math.sumPrecise(items.map((item) => item.cents));") }),
  },
  {
    repo: GADGETS,
    by: "bob",
    minutesAgo: 47,
    title: "Retry the payment provider with back-off",
    branch: "payment-retries",
    files: { "src/retry.js": fn("delay(attempt)", "return Math.min(30_000, 250 * 2 ** attempt);") },
    since: async (pull, cast) => {
      const requests = `POST /repos/${pull.repo}/pulls/${pull.number}/requested_reviewers`;
      await pull.addLabel("ai-review");
      await cast.actor("bob").rest(requests, { reviewers: ["alice"] });
    },
  },
  {
    repo: GADGETS,
    by: "mallory",
    minutesAgo: 130,
    title: "Translate the checkout into Portuguese",
    branch: "portuguese",
    files: { "locales/pt.json": '{ "checkout": "Finalizar compra" }\n' },
    since: async ({ repo, headSha: sha, branch }, _cast, sandbox) =>
      sandbox.startRun({ repo, sha, branch, workflow: "End to end", awaitsApproval: true }),
  },
  {
    repo: STOREFRONT,
    by: "bob",
    minutesAgo: 26,
    title: "Load product photos as they scroll into view",
    branch: "lazy-photos",
    files: { "src/photos.js": fn("loading(position)", 'return position < 4 ? "eager" : "lazy";') },
    since: (pull, cast) =>
      pull.as(cast.actor("carol")).thread({ path: "src/photos.js", line: 2, body: "A phone shows two, not four." }),
  },
  {
    repo: STOREFRONT,
    by: "alice",
    minutesAgo: 8,
    title: "Move sessions to signed cookies",
    branch: "signed-cookies",
    files: { "src/session.js": fn("cookieOptions()", 'return { httpOnly: true, sameSite: "lax", signed: true };') },
    since: (pull) => pull.status("preview", "pending"),
  },
  {
    repo: STOREFRONT,
    by: "dependabot[bot]",
    minutesAgo: 1500,
    title: "Bump nanoid from 5.0.7 to 5.1.2",
    branch: "dependabot/npm_and_yarn/nanoid-5.1.2",
    files: { "package.json": manifest("5.1.2") },
  },
  {
    repo: GADGETS,
    by: "carol",
    minutesAgo: 72,
    title: "Warn when stock runs low",
    branch: "low-stock",
    files: { "src/stock.js": fn("isLow(gadget)", "return gadget.stock <= gadget.soldPerDay * 3;") },
  },
];
