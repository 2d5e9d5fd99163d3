import type { Status } from "../../worker/contract.ts";
import { BATCH_BRANCHES } from "../../worker/core/merge-queue.ts";
import { type Context, type Part, until } from "./run.ts";
import type { Pull } from "./scratch-repo.ts";

/** With no check after this long, the repository is taken to have no CI. */
const CI_START_MS = 30_000;

function lackingSettings({ me, diagnosis: { policy } }: Context): string[] {
  return [
    !me.scopes.includes("merge") && "the merge scope (`pullwire login --scopes read,write,merge`)",
    !policy?.autoMerge && "`autoMerge: true` in the repository's policy",
    policy?.mergeQueue === false && "a policy without `mergeQueue: false`",
  ].filter((need) => need !== false);
}

/**
 * Two pull requests are tested in a batch and merged, into a branch of the test's own. The gate does not count a
 * status from a pull request's author, so here the test cannot play CI.
 */
export const queue: Part = {
  name: "queue",
  title: "The merge queue",

  async run(context) {
    const { run, repo } = context;
    const lacking = lackingSettings(context);
    if (lacking.length > 0) return { needs: lacking };

    const file = (name: string): Record<string, string> => ({ [`${repo.prefix}-${name}.txt`]: `${name}\n` });
    const { start, base } = await run.step("make a branch to merge into", async () => {
      const start = await repo.defaultBranch();
      return { start, base: await repo.createBranch("queue-base", start, file("base")) };
    });

    const batches = async (): Promise<Pull[]> =>
      (await repo.pullsInto(base)).filter(({ head }) => head.name.startsWith(BATCH_BRANCHES));

    run.defer({
      what: `close the batches into ${base.name}, and delete their branches`,
      async run() {
        for (const batch of await batches()) {
          await repo.close(batch);
          await repo.deleteBranch(batch.head.name);
        }
      },
    });

    // A head that holds the base's tip would need no batch.
    const members = await run.step("open two pull requests that are behind it", async () => {
      const open = async (name: string): Promise<Pull> =>
        repo.openPull(await repo.createBranch(name, start, file(name)), base);

      return [await open("one"), await open("two")];
    });

    const ci = (signal: AbortSignal): Promise<Status["ci"][]> =>
      Promise.all(members.map(async ({ number }) => (await run.call<Status>("pr_status", number, {}, signal)).ci));
    const merged = (): Promise<boolean[]> => Promise.all(members.map(async (pull) => (await repo.read(pull)).merged));

    const hasCi = await run.step("wait for the repository's CI, if it has any", async (signal) => {
      const deadline = Date.now() + CI_START_MS;
      let states: Status["ci"][] = [];

      await until(async () => {
        states = await ci(signal);
        if (states.includes("failing")) throw new Error("It failed. Use a repository whose CI passes.");

        return states.every((state) => state === "passing" || (state === "none" && Date.now() > deadline));
      }, signal);

      return !states.includes("none");
    });
    if (!hasCi) return { needs: ["CI that runs on pull requests into any branch"] };

    await run.step("turn auto-merge on, and see a batch open", async (signal) => {
      for (const { number } of members) await run.monitor(number, { autoMerge: true });

      await until(async () => {
        const isAnyMerged = (await merged()).includes(true);
        const hasBatch = (await batches()).length > 0;
        if (isAnyMerged && !hasBatch) throw new Error("A pull request was merged without a batch.");

        return hasBatch;
      }, signal);
    });

    await run.step("see the batch pass, and both merged", (signal) =>
      until(async () => !(await merged()).includes(false), signal),
    );

    await run.step("see that what landed is what was tested", async () => {
      const landed = await repo.treeOf(await repo.branch(base.name));
      const tested = await Promise.all((await batches()).map(({ head }) => repo.treeOf(head)));

      if (!tested.includes(landed)) throw new Error(`${base.name} has the tree ${landed}, which no batch had.`);
    });

    await run.step("see the batch closed, and its branch deleted", async (signal) => {
      for (const batch of await batches()) {
        await until(async () => !(await repo.read(batch)).open && !(await repo.hasBranch(batch.head.name)), signal);
      }
    });
  },
};
