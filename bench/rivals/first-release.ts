import { execFileSync } from "node:child_process";
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { startStack } from "../../test/support/stack.ts";
import { ANSWER, isToResolve, type Playbook } from "../life/playbook.ts";

const COMMIT = "e958ddb";
const ROOT = join(import.meta.dirname, "../..");

/** Unpacks 0.1.0 from this repository's history, and gives its own way of starting a Worker and a sandbox. */
export async function unpackFirstRelease(cleanup: AsyncDisposableStack): Promise<typeof startStack> {
  const directory = await mkdtemp(join(tmpdir(), "pullwire-0.1.0-"));
  cleanup.defer(() => rm(directory, { recursive: true, force: true }));

  const archive = join(directory, "source.tar");
  execFileSync("git", ["archive", "--output", archive, COMMIT], { cwd: ROOT });
  execFileSync("tar", ["-xf", archive, "-C", directory]);
  await symlink(join(ROOT, "node_modules"), join(directory, "node_modules"));

  return (await import(join(directory, "test/support/stack.ts"))).startStack;
}

/** What 0.1.0's skills say. They need toolsets that are off by default. */
export const firstRelease: Playbook = {
  toolsets: "monitor,review,merge,build,pull",
  start: {},

  async act(author, message, checkout) {
    // A report about a commit that the author has since replaced needs no call.
    const report = message.split("\n\n").at(-1) ?? "";
    if (!report.includes(checkout.head())) return;

    if (report.includes("Next: Read the failing")) {
      const log = await author.call<{ run: number }>("github_build", { action: "log" });
      const isOwn = await checkout.mend(JSON.stringify(log));
      if (!isOwn) await author.call("github_build", { action: "rerun", run: log.run, pr: undefined });
    }

    if (report.includes("Next: Merge the base")) await checkout.mend(report);
    if (!report.includes("Next: Read it with pr_monitor feedback")) return;

    type Feedback = { items: { thread: string; author: string }[] };
    const { items } = await author.call<Feedback>("pr_monitor", { action: "feedback" });
    await checkout.mend(JSON.stringify(items));

    for (const [thread, writer] of new Map(items.map((item) => [item.thread, item.author]))) {
      await author.call("pr_monitor", { action: "reply", thread, body: ANSWER });
      if (isToResolve(writer)) await author.call("github_pull", { action: "resolve", thread });
    }
  },

  claimAgain: () => ({}),
};
