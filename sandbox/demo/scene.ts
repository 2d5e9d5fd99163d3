import type { Sandbox } from "../index.ts";
import { type Cast, DEFAULT_REPO } from "./actor.ts";
import { backlog } from "./backlog.ts";
import { runCi } from "./ci.ts";
import { CHECKOUT, draft, exercise, GADGETS, project, STOREFRONT, upgrade } from "./project.ts";

/** Where the scripted agents work. */
export const TEAM_REPOS = [GADGETS, STOREFRONT, CHECKOUT];

const MINUTE = 60_000;

async function inThePast(sandbox: Sandbox, minutes: number, work: () => Promise<void>): Promise<void> {
  sandbox.advance(-minutes * MINUTE);
  try {
    await work();
  } finally {
    sandbox.advance(minutes * MINUTE);
  }
}

/** The repositories, and the pull requests that were open before Pullwire came. */
export async function setScene(sandbox: Sandbox, cast: Cast): Promise<void> {
  const alice = cast.actor("alice");

  await alice.rest("POST /orgs/acme/repos", { name: "storefront", private: true, auto_init: true });
  for (const login of ["bob", "carol"]) await alice.rest(`PUT /repos/${STOREFRONT}/collaborators/${login}`);
  for (const repo of [DEFAULT_REPO, GADGETS, STOREFRONT])
    await alice.branch("main", repo).push(project, "Start the shop");

  for (const { by, minutesAgo, since, ...change } of backlog) {
    await inThePast(sandbox, minutesAgo, async () => {
      const pull = await cast.actor(by).openPull(change);
      await runCi(alice.ci, pull, async () => {});
      await since?.(pull, cast, sandbox);
    });
  }

  await alice.openPull({ ...exercise, branch: "discount-codes" });
  await cast.actor("dependabot[bot]").openPull(upgrade);
  await cast.actor("carol").openPull(draft);

  // GitHub works out mergeability only when asked, and the wait for that would hide how long these have waited.
  for (const repo of TEAM_REPOS) {
    const open = await alice.rest<{ number: number }[]>(`GET /repos/${repo}/pulls`);
    for (const { number } of open) await alice.pull(number, repo);
  }
}
