import { z } from "zod";
import { found } from "../errors.ts";
import { asyncMergeJson, stackJson } from "../json/stacks.ts";
import type { Need } from "../model/access.ts";
import { requestMerge } from "../model/async-merges.ts";
import { entryOf } from "../model/merge-queue.ts";
import { addToStack, createStack, layersOf, unstack } from "../model/stacks.ts";
import { mergeMethods, type Stack } from "../state/records.ts";
import { idParam, input, inRepo, list, matching, onPull, param, type Request, repoRoutes } from "./request.ts";

export const stacks = repoRoutes();

const numbers = (fewest: number): z.ZodType<{ pull_requests: number[] }> =>
  z.object({ pull_requests: z.array(z.int()).min(fewest).max(100) });

function stackIn(c: Request, need: Need): Stack {
  const { world, repo } = inRepo(c, need);

  return found(world.db.stacks.of(repo.id).find(({ number }) => number === idParam(c, "number")));
}

for (const path of ["/stacks", "/stacks/*", "/pulls/:number/merge-async", "/pulls/:number/merge-async/*"]) {
  stacks.use(path, (c, next) => found(c.var.world.faults.active.noStacks ? undefined : next()));
}

stacks.get("/stacks", (c) => {
  const { world, repo } = inRepo(c, "pull_requests:read");
  const chosen = matching(c, world.db.stacks.of(repo.id), {
    pull_request: (stack) => layersOf(world, stack).map(({ number }) => number),
  });
  return list(c, chosen, (stack) => stackJson(world, stack));
});

stacks.post("/stacks", async (c) => {
  const { world, caller, repo } = inRepo(c, "pull_requests:write");
  const given = await input(c, numbers(2));
  return c.json(stackJson(world, createStack(world, caller.login, repo, given.pull_requests)), 201);
});

stacks.get("/stacks/:number", (c) => c.json(stackJson(c.var.world, stackIn(c, "pull_requests:read"))));

stacks.post("/stacks/:number/add", async (c) => {
  const { world, caller } = c.var;
  const stack = stackIn(c, "pull_requests:write");
  addToStack(world, caller.login, stack, (await input(c, numbers(1))).pull_requests);
  return c.json(stackJson(world, stack));
});

stacks.post("/stacks/:number/unstack", (c) => {
  const stack = stackIn(c, "pull_requests:write");
  return unstack(c.var.world, stack) ? c.json(stackJson(c.var.world, stack)) : c.body(null, 204);
});

const mergeInput = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(mergeMethods).optional(),
  merge_action: z.enum(["default", "direct_merge", "merge_queue"]).default("default"),
  bypass_rules: z.boolean().default(false),
});

stacks.put("/pulls/:number/merge-async", async (c) => {
  const { world, caller, pull } = onPull(c, "contents:write");
  const given = await input(c, mergeInput);
  const answer = (status: string, message: string): object => ({ status, details: { message, sha: pull.merge?.sha } });

  if (pull.merge) return c.json(answer("merged", "Pull request is already merged."));
  if (entryOf(world, pull)) return c.json(answer("enqueued", "Pull request is already in the merge queue."));
  if (pull.closedAt) return c.json(answer("failed", "Pull request is closed."), 400);
  if (pull.draft) return c.json(answer("failed", "Pull request is a draft."), 400);

  const running = world.db.asyncMerges.of(pull.id).find(({ result }) => !result);
  if (running) return c.json(asyncMergeJson(running, "A merge request already exists for this pull request."), 409);

  return c.json(asyncMergeJson(requestMerge(world, caller, pull, given), "Merge request enqueued."), 202);
});

stacks.get("/pulls/:number/merge-async/:uuid", (c) => {
  const { world, pull } = onPull(c, "contents:write");
  const request = found(world.db.asyncMerges.of(pull.id).find(({ uuid }) => uuid === param(c, "uuid")));
  return c.json(asyncMergeJson(request, "Merge request is in progress."));
});
