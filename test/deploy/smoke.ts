import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import { packageRoot } from "../../client/cli/package.ts";
import type { Agent } from "../support/agent.ts";
import { Launched } from "../support/process.ts";
import type { Repo } from "../support/repo.ts";
import type { Stack } from "../support/stack.ts";

export const QUEUE_POLICY = { autoMerge: true, ciGraceSeconds: 0 };

const opened = z.object({ pull_request: z.object({ head: z.object({ ref: z.string(), sha: z.string() }) }) });

/** `npm run smoke`, as bob. */
export function launchSmoke(stack: Stack, agent: Agent, args: string[], env: Record<string, string> = {}): Launched {
  const run = new Launched(process.execPath, [join(packageRoot, "scripts", "smoke.ts"), ...args], {
    PULLWIRE_URL: stack.url,
    PULLWIRE_TOKEN: agent.token,
    GITHUB_TOKEN: stack.bob.token,
    ...env,
  });

  onTestFinished(() => run.end());
  return run;
}

/** The repository's own CI, which answers each new pull request with the state that `stateOf` gives its branch. */
export function runCi(stack: Stack, { name }: Repo, stateOf = (_branch: string): string => "success"): void {
  const stop = stack.sandbox.onEvent((event) => {
    if (event.repo !== name || event.name !== "pull_request" || event.action !== "opened") return;

    const { ref, sha } = opened.parse(event.payload).pull_request.head;
    void stack.alice.ci.rest(`POST /repos/${name}/statuses/${sha}`, { context: "test", state: stateOf(ref) });
  });

  onTestFinished(stop);
}

export async function expectNothingLeft(stack: Stack, agent: Agent, { name }: Repo): Promise<void> {
  // The server may have begun another batch just as the script stopped the monitors, and removes that itself.
  await stack.quiet();

  const pulls = await stack.alice.rest<{ state: string }[]>(`GET /repos/${name}/pulls`, { state: "all" });
  const files = await stack.alice.rest(`GET /repos/${name}/contents`);

  expect(new Set(pulls.map(({ state }) => state))).toEqual(new Set(["closed"]));
  expect(await stack.alice.rest(`GET /repos/${name}/branches`)).toMatchObject([{ name: "main" }]);
  expect(JSON.stringify(files)).not.toContain("pullwire-smoke");
  expect(await agent.call("pr_monitor", { action: "status", pr: "all" })).toMatchObject({ monitors: [] });
}
