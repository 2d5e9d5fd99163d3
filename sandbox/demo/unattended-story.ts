import type { Actor } from "./actor.ts";
import { CHECKOUT, fn, lines, POLICY_PATH, policyText } from "./project.ts";
import type { Story } from "./stories.ts";
import { openChange, type Stage } from "./work.ts";

const rate = (body: string): string => fn("convert(cents, rate)", body);

/** Its author's agent opens it and leaves. Jobs do the rest, through the runners of `RUNNERS`. */
export const unattended: Story = {
  repo: CHECKOUT,
  title: "Pay in another currency",
  author: "bob/laptop",
  reviewer: "carol/runner",
  path: "src/currency.js",
  first: rate("return Math.floor(cents * rate);"),
  flaws: [
    {
      id: "rounds-down",
      title: "Every conversion is rounded down",
      remediation: "Round to the nearest cent.",
      mended: rate("return Math.round(cents * rate);"),
    },
  ],
};

export const RUNNERS = [
  ["bob", "runner"],
  ["carol", "runner"],
] as const;

const reviewedByRunners = lines("jobs:", "  reviewAll: true", `  pool: [${unattended.reviewer}]`, "  maxPerDay: 5000");

/** Also for the state of an earlier version, which lacks the repository. */
export async function createCheckoutRepo(alice: Actor): Promise<void> {
  const repos = await alice.rest<{ full_name: string }[]>("GET /orgs/acme/repos", { per_page: 100 });
  if (repos.some(({ full_name }) => full_name === CHECKOUT)) return;

  await alice.rest("POST /orgs/acme/repos", { name: "checkout", private: true, auto_init: true });
  for (const login of ["bob", "carol"]) await alice.rest(`PUT /repos/${CHECKOUT}/collaborators/${login}`);
  await alice.branch("main", CHECKOUT).push({ [POLICY_PATH]: policyText + reviewedByRunners }, "Add a policy");
}

/** After the first two steps it only looks on, until the pull request has ended. */
export async function playUnattendedStory(stage: Stage): Promise<void> {
  const pull = await openChange(stage, unattended);
  await stage.call(unattended.author, "pr_monitor", { ...pull.ref, action: "start", autoMerge: true });

  const route = `GET /repos/${pull.repo}/pulls/${pull.number}`;
  while ((await stage.cast.actor("bob").rest<{ state: string }>(route)).state === "open") await stage.pause(5);
}
