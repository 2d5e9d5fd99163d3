import type { Pull } from "../../sandbox/demo/pull.ts";
import type { UpgradeList } from "../../worker/contract.ts";
import { QueueScene } from "../merge/queue-scene.ts";
import { bearer, send } from "../support/sign-in.ts";
import type { Stack } from "../support/stack.ts";

const PACKAGES = [..."abcdefghijklmnopqrst"];

/** Each package has a manifest of its own, so that only two upgrades of one package conflict. */
export const pinned = (name: string, version: string) => ({ [`${name}/requirements.txt`]: `${name}==${version}\n` });

/** A repository whose packages are all at 1.0.0, a bot that upgrades them, and an agent of alice's. */
export async function upgradeScene(stack: Stack, options: Parameters<typeof QueueScene.create>[1] = {}) {
  const files = Object.assign({}, ...PACKAGES.map((name) => pinned(name, "1.0.0")), options.files);
  const queue = await QueueScene.create(stack, { ...options, policy: { autoMerge: false, ...options.policy }, files });
  const { repo, agent } = queue;

  async function list(): Promise<UpgradeList> {
    await stack.quiet();
    return (await send(stack, `GET /api/upgrades?repo=${repo.name}`, bearer(await stack.agent("carol")))).json;
  }

  return {
    queue,
    repo,
    agent,
    list,
    order: (action: string, input = {}, by = agent) => by.call("upgrade_order", { action, repo: repo.name, ...input }),

    async open(changed: Record<string, string>, ci: Parameters<Pull["check"]>[1] = "success") {
      const pull = await repo.openPull({ by: stack.actor("dependabot[bot]"), files: changed });
      await pull.check("test", ci);
      return pull;
    },

    /** Once all is at rest. One that has merged, or is in nobody's care, has none. */
    async stages(pulls: Pull[]) {
      const { upgrades } = await list();
      return pulls.map((pull) => upgrades.find(({ number }) => number === pull.number)?.stage);
    },

    async comments({ number }: Pull): Promise<string[]> {
      const comments = await queue.rest<{ body: string }[]>("GET", `issues/${number}/comments`);
      return comments.map(({ body }) => body.split("\n")[0] ?? "");
    },
  };
}
