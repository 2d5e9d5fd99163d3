import { Hono } from "hono";
import { githubAsApp, installationOf } from "../durable/env.ts";
import { repoParams } from "../github/client.ts";
import { findPull } from "../github/repositories.ts";
import { Problem } from "../problem.ts";
import { quote } from "../rules/text.ts";
import { type Authenticated, asAgent, callOf } from "./authenticate.ts";

export const pullForBranch = new Hono<Authenticated>().get("/api/pull-for-branch", asAgent, async (c) => {
  const { repo: name = "", branch, headRepo } = c.req.query();
  if (!branch) throw new Problem("input", "Pass repo and branch.");

  const repo = await callOf(c, "read").repo(name);
  const head = { name: headRepo || repo.name };

  // The index can lack one that was opened a moment ago.
  const number =
    (await installationOf(c.env, repo).index.fromBranch(repo, head.name, branch)) ??
    (await findPull(githubAsApp(c.env, repo), repo, repoParams(head).owner, branch));
  if (!number) throw new Problem("not-found", `${quote(branch)} has no open pull request. Open one, or pass pr.`);

  return c.json({ number });
});
