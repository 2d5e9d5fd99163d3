import { z } from "zod";
import { invalid, Refusal } from "../errors.ts";
import { diffText } from "../git/diff.ts";
import { commitJson, fileJson } from "../json/commits.ts";
import { pageUrl } from "../json/issues.ts";
import { pullJson, requestedJson, simplePullJson } from "../json/pulls.ts";
import { appMay } from "../model/access.ts";
import { editText } from "../model/issues.ts";
import { askMergeable } from "../model/mergeability.ts";
import { mergePull, updateBranch } from "../model/merging.ts";
import * as model from "../model/pulls.ts";
import { type Reviewer, requestReviews, withdrawRequests } from "../model/review-requests.ts";
import { stackOf } from "../model/stacks.ts";
import { mergeMethods } from "../state/records.ts";
import { diffReply } from "./commits.ts";
import { editorOf, inStateAndOrder } from "./issues.ts";
import { bodyText, input, inRepo, list, matching, onPull, repoRoutes, wants } from "./request.ts";

export const pulls = repoRoutes();

const largestDiff = { files: 300, lines: 20_000 };
const text = { title: z.string().min(1), body: bodyText.nullish() };

pulls.post("/pulls", async (c) => {
  const { world, caller, repo } = inRepo(c, "pull_requests:write", "read");
  const proposal = await input(
    c,
    z.object({ ...text, head: z.string(), base: z.string(), draft: z.boolean().optional() }),
  );
  if (!appMay(world, caller, repo, "contents:read")) throw invalid("PullRequest", "not all refs are readable");
  if (proposal.draft && repo.private && world.account(repo.owner).freePlan)
    throw invalid("PullRequest", "Draft pull requests are not supported in this repository.");

  return c.json(await pullJson(world, model.openPull(world, caller.login, repo, proposal), undefined), 201);
});

pulls.get("/pulls", (c) => {
  const { world, repo } = inRepo(c, "pull_requests:read");
  const chosen = matching(c, inStateAndOrder(c, model.pullsOf(world, repo.id)), {
    base: (pull) => pull.baseRef,
    head: (pull) => [pull.headRef, `${world.db.repos.get(pull.headRepoId)?.owner}:${pull.headRef}`],
  });
  return list(c, chosen, (pull) => simplePullJson(world, pull));
});

pulls.get("/pulls/:number{\\d+}", async (c) => {
  const { world, pull } = onPull(c, "pull_requests|contents:read");
  if (!wants(c, "diff")) return c.json(await pullJson(world, pull, askMergeable(world, pull)));

  const diff = await diffText(world.git(pull.repoId), pull.baseSha, pull.headSha);
  const sizes = { files: (await model.pullFiles(world, pull)).length, lines: diff.split("\n").length };
  for (const unit of ["files", "lines"] as const) {
    if (sizes[unit] <= largestDiff[unit]) continue;
    const errors = [{ resource: "PullRequest", field: "diff", code: "too_large" }];
    throw new Refusal(406, `Sorry, the diff exceeded the maximum number of ${unit} (${largestDiff[unit]})`, errors);
  }
  return diffReply(c, diff);
});

pulls.patch("/pulls/:number{\\d+}", async (c) => {
  const { world, caller, pull } = onPull(c, "pull_requests:write", "read");
  const sender = editorOf(world, caller, pull, pull.author);
  const given = await input(c, z.object({ ...text, state: z.enum(["open", "closed"]), base: z.string() }).partial());

  if (given.base && given.base !== pull.baseRef && stackOf(world, pull))
    throw invalid("PullRequest", "Cannot change the base branch because the pull request is part of a stack.");

  if (given.state === "open") model.reopenPull(world, sender, pull);
  if (given.base) model.changeBase(world, sender, pull, given.base);
  editText(world, sender, pull, given);
  if (given.state === "closed") model.closePull(world, sender, pull);
  return c.json(await pullJson(world, pull, undefined));
});

pulls.get("/pulls/:number/files", async (c) => {
  const { world, repo, pull } = onPull(c, "pull_requests:read");
  const { headSha } = pull;
  const files = (await model.pullFiles(world, pull)).slice(0, model.listedFiles);
  return list(c, files, (file) => fileJson(world, repo, headSha, file));
});

pulls.get("/pulls/:number/commits", (c) => {
  const { world, repo, pull } = onPull(c, "pull_requests:read");
  return list(c, model.pullCommits(world, pull).slice(0, model.listedCommits), ({ sha }) =>
    commitJson(world, repo, sha),
  );
});

pulls.get("/pulls/:number/merge", (c) => c.body(null, onPull(c, "pull_requests:read").pull.merge ? 204 : 404));

const mergeInput = z.object({
  merge_method: z.enum(mergeMethods).default("merge"),
  sha: z.string().optional(),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});

pulls.put("/pulls/:number/merge", async (c) => {
  const { world, caller, pull } = onPull(c, "contents:write");
  if (stackOf(world, pull))
    throw new Refusal(
      403,
      "Merging stacked PRs via this endpoint is not supported. Use the asynchronous merge endpoint instead.",
    );

  const sha = await mergePull(world, caller, pull, await input(c, mergeInput));
  return c.json({ sha, merged: true, message: "Pull Request successfully merged" });
});

pulls.put("/pulls/:number/update-branch", async (c) => {
  const { world, caller, pull } = onPull(c, "pull_requests:write");
  const given = await input(c, z.object({ expected_head_sha: z.string().optional() }));
  await updateBranch(world, caller, pull, given.expected_head_sha);
  return c.json({ message: "Updating pull request branch.", url: pageUrl(world, pull) }, 202);
});

pulls.get("/pulls/:number/requested_reviewers", (c) =>
  c.json(requestedJson(c.var.world, onPull(c, "pull_requests:read").pull)),
);

pulls.on(["POST", "DELETE"], "/pulls/:number/requested_reviewers", async (c) => {
  const { world, caller, pull } = onPull(c, "pull_requests:write", "triage");
  const names = z.array(z.string()).default([]);
  const given = await input(c, z.object({ reviewers: names, team_reviewers: names }));
  const reviewers = [
    ...given.reviewers.map((name): Reviewer => ({ kind: "user", name })),
    ...given.team_reviewers.map((name): Reviewer => ({ kind: "team", name })),
  ];

  const isAsking = c.req.method === "POST";
  (isAsking ? requestReviews : withdrawRequests)(world, caller.login, pull, reviewers);
  return c.json(simplePullJson(world, pull), isAsking ? 201 : 200);
});
