import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Repo } from "./repo.ts";
import type { Stack } from "./stack.ts";

export function manifestWith(lodash: string): string {
  return JSON.stringify({ name: "app", dependencies: { lodash } }, null, 2);
}

/** A green upgrade as Dependabot makes it: through the contents API, so that GitHub signs the commit. */
export async function openUpgrade(stack: Stack, repo: Repo, version: string): Promise<Pull> {
  const bot = stack.actor("dependabot[bot]");
  const api = `/repos/${repo.name}`;
  const branch = `dependabot/lodash-${version}`;
  const { object } = await bot.rest<{ object: { sha: string } }>(`GET ${api}/git/ref/heads/main`);
  const { sha } = await bot.rest<{ sha: string }>(`GET ${api}/contents/package.json`);

  await bot.rest(`POST ${api}/git/refs`, { ref: `refs/heads/${branch}`, sha: object.sha });
  await bot.rest(`PUT ${api}/contents/package.json`, {
    branch,
    sha,
    message: "Bump",
    content: btoa(manifestWith(version)),
  });
  const { number } = await bot.rest<{ number: number }>(`POST ${api}/pulls`, {
    head: branch,
    base: "main",
    title: "Bump lodash",
  });

  const pull = await bot.pull(number, repo.name);
  await pull.check("test", "success");
  return pull;
}
