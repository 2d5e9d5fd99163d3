// The kinds of work that a fixture holds beside the review in write.ts, each in a repository of its own.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { Actions, reset } from "../ci/ci-scene.ts";
import { TestRunner } from "../jobs/runner.ts";
import { QueueScene } from "../merge/queue-scene.ts";
import { StackScene, sameLine } from "../merge/stack-scene.ts";
import { signIn } from "../notify/scene.ts";
import { Scene } from "../review/scene.ts";
import { Agent } from "../support/agent.ts";
import { personHeaders } from "../support/browser.ts";
import { send } from "../support/sign-in.ts";
import type { Stack } from "../support/stack.ts";
import { pinned, upgradeScene } from "../upgrades/scene.ts";

interface Work<Known> {
  /** Begins it, and gives what `resume` needs, which is stored as JSON. */
  leave(stack: Stack): Promise<Known>;
  /** Runs under a later version, on what `leave` stored. */
  resume(stack: Stack, known: Known): Promise<void>;
}

const work = <Known>(steps: Work<Known>): Work<Known> => steps;

type Ref = Pull["ref"];

/** A channel's address is stored, so its port cannot be a free one. This is below those that a system hands out. */
const CHANNEL_PORT = 28_787;

function pullAt(stack: Stack, { repo, pr }: Ref): Promise<Pull> {
  return stack.alice.pull(pr, repo);
}

async function isMerged(stack: Stack, { repo, pr }: Ref): Promise<boolean> {
  await stack.quiet();
  return (await stack.alice.rest<{ merged: boolean }>(`GET /repos/${repo}/pulls/${pr}`)).merged;
}

/** They are left in this order and resumed in the reverse, so a job's short lease does not lapse meanwhile. */
export const WORK_IN_FLIGHT = {
  flake: work({
    async leave(stack) {
      const repo = await stack.createRepo();
      await new Actions(stack).flake(await repo.openPull());
      return { repo: repo.name };
    },
    async resume(stack, { repo }) {
      const [pull, agent, actions] = [
        await stack.alice.openPull({ repo }),
        await stack.agent("bob"),
        new Actions(stack),
      ];
      await agent.call("pr_monitor", { action: "start", ...pull.ref });

      expect(await actions.attempt(repo, await actions.play(pull, { test: reset() }))).toBe(2);
    },
  }),

  stack: work({
    async leave(stack) {
      const scene = await StackScene.create(stack, sameLine(2), { policy: { mergeQueue: false } });
      await scene.monitor(scene.layers.slice(1));
      const [parent, child] = scene.layers.map(({ ref }) => ref);
      if (!parent || !child) throw new Error("The stack has no two layers.");
      return { parent, child };
    },
    async resume(stack, { parent, child }) {
      await stack.alice.rest(`PUT /repos/${parent.repo}/pulls/${parent.pr}/merge`, { merge_method: "squash" });
      await stack.quiet();
      await (await pullAt(stack, child)).check("test", "success");

      expect(await isMerged(stack, child)).toBe(true);
    },
  }),

  queue: work({
    async leave(stack) {
      const scene = await QueueScene.create(stack);
      const pulls = await scene.green(2);
      for (const { ref } of pulls) await scene.agent.call("pr_monitor", { action: "start", ...ref, autoMerge: true });
      await stack.quiet();

      return { members: pulls.map(({ ref }) => ref), batches: (await scene.batches()).map(({ pull }) => pull.ref) };
    },
    async resume(stack, { members, batches }) {
      for (const member of members) expect(await isMerged(stack, member)).toBe(false);
      for (const batch of batches) await (await pullAt(stack, batch)).check("test", "success");
      for (const member of members) expect(await isMerged(stack, member)).toBe(true);
    },
  }),

  standingOrder: work({
    async leave(stack) {
      const { open, order } = await upgradeScene(stack, { policy: { mergeQueue: false } });
      const pull = await open(pinned("a", "1.0.1"), "success");
      await pull.update({ title: "WIP: Bump a" });
      await order("start");
      return pull.ref;
    },
    async resume(stack, ref) {
      expect(await isMerged(stack, ref)).toBe(false);
      await (await pullAt(stack, ref)).update({ title: "Bump a" });

      expect(await isMerged(stack, ref)).toBe(true);
    },
  }),

  need: work({
    async leave(stack) {
      const scene = await Scene.open(stack);
      await scene.call(scene.author, "pr_monitor", { action: "start" });
      await scene.askOnGitHub("carol");
      return { ref: scene.pull.ref, needs: await (await signIn(stack, "carol")).needs(scene.pull) };
    },
    async resume(stack, { ref, needs }) {
      const carol = await signIn(stack, "carol");
      expect(await carol.needs(ref)).toMatchObject([{ kind: "review", since: needs[0]?.since }]);

      await (await pullAt(stack, ref)).update({ state: "closed" });
      expect(await carol.needs(ref)).toEqual([]);
    },
  }),

  channel: work({
    async leave(stack) {
      const { name: repo } = await stack.createRepo();
      const channel = { kind: "webhook", url: `http://127.0.0.1:${CHANNEL_PORT}/`, repo, digestAt: null };
      const { name, secret } = (await send(stack, "POST /api/channels", await personHeaders(stack, "alice"), channel))
        .json;
      return { repo, name, secret };
    },
    async resume(stack, { repo, name, secret }) {
      const received: { headers: IncomingHttpHeaders; body: string }[] = [];
      await using server = createServer(async (request, response) => {
        received.push({ headers: request.headers, body: await text(request) });
        response.writeHead(204).end();
      });
      await once(server.listen(CHANNEL_PORT, "127.0.0.1"), "listening");

      await send(stack, `POST /api/channels/${name}/test?repo=${repo}`, await personHeaders(stack, "alice"));

      // The library's own check would refuse the fixture's date.
      const signatures = received.map(({ headers, body }) =>
        new Webhook(secret).sign(
          String(headers["webhook-id"]),
          new Date(Number(headers["webhook-timestamp"]) * 1000),
          body,
        ),
      );
      expect(signatures).toEqual([received[0]?.headers["webhook-signature"]]);
    },
  }),

  job: work({
    async leave(stack) {
      const repo = await stack.createRepo({ policy: { debounceMinutes: 0 } });
      const [pull, author] = [await repo.openPull(), await stack.agent("alice")];
      await author.call("pr_monitor", { action: "start", ...pull.ref });
      await pull.check("test", "failure");

      const runner = await TestRunner.signIn(stack, "alice/runner", { repo: repo.name });
      return { ref: pull.ref, token: runner.token, assignment: await runner.take() };
    },
    async resume(stack, { ref, token, assignment }) {
      const runner = new TestRunner(stack, token, { repo: ref.repo });
      const agent = await Agent.connect(stack.url, assignment.token);
      expect(await agent.call("pr_status", ref)).toMatchObject({ ci: "failing" });

      await (await pullAt(stack, ref)).push({ "fix.txt": "fixed\n" });
      expect(await runner.finish(assignment)).toMatchObject({ outcome: "done" });
    },
  }),
};
