import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { changedFiles, diffText, totals } from "../git/diff.ts";
import { ancestry, commitsBetween, contains, mergeBase, mergeTree } from "../git/history.ts";
import { branchOf } from "../git/refs.ts";
import { entryAt } from "../git/trees.ts";
import { userJson } from "../json/accounts.ts";
import { commitJson, fileJson } from "../json/commits.ts";
import { nodeId } from "../json/ids.ts";
import { simplePullJson } from "../json/pulls.ts";
import { apiUrl, webUrl } from "../json/repos.ts";
import { classicChecks, protectionFor, rulesFor } from "../model/branch-rules.ts";
import { signedCommit } from "../model/commits.ts";
import { listedCommits, pullCommits, pullsOf } from "../model/pulls.ts";
import { pushRef } from "../model/pushes.ts";
import {
  commitOf,
  cursorPage,
  input,
  inRepo,
  list,
  matching,
  param,
  type Request,
  repoRoutes,
  wants,
} from "./request.ts";

export const commits = repoRoutes();

const comparedFiles = 300;

export const diffReply = (c: Request, diff: string): Response =>
  c.body(diff, 200, { "content-type": "application/vnd.github.diff; charset=utf-8" });

commits.get("/branches", (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  return list(c, world.git(repo.id).refs.under("refs/heads/"), ([ref, sha]) => {
    const name = ref.replace("refs/heads/", "");
    return {
      name,
      commit: { sha, url: `${apiUrl(world, repo)}/commits/${sha}` },
      protected: rulesFor(world, repo, name).length > 0,
    };
  });
});

commits.get("/branches/:branch{.+}", (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  const name = param(c, "branch");
  const sha = found(world.git(repo.id).tip(name), "Branch not found");
  const self = `${apiUrl(world, repo)}/branches/${encodeURI(name)}`;
  const classic = protectionFor(world, repo, name)?.input;
  const checks = (classic ? classicChecks(classic) : []).map(({ context, appId = null }) => ({
    context,
    app_id: appId,
  }));
  const level = !classic ? "off" : classic.enforce_admins ? "everyone" : "non_admins";

  return c.json({
    name,
    commit: commitJson(world, repo, sha),
    protected: rulesFor(world, repo, name).length > 0,
    protection: {
      enabled: classic !== undefined,
      required_status_checks: { enforcement_level: level, contexts: checks.map(({ context }) => context), checks },
    },
    protection_url: `${self}/protection`,
    _links: { self, html: `${webUrl(world, repo)}/tree/${encodeURI(name)}` },
  });
});

commits.get("/activity", (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  const all = world.db.activity.of(repo.id);
  const chosen = matching(c, c.req.query("direction") === "asc" ? all : all.reverse(), {
    ref: ({ ref }) => [ref, branchOf(ref)],
    actor: ({ actor }) => actor,
    activity_type: ({ type }) => type,
  });

  return c.json(
    cursorPage(c, chosen, "after").map(({ id, ref, before, after, type, actor, at }) => ({
      id,
      node_id: nodeId("Activity", id),
      ref,
      before,
      after,
      activity_type: type,
      actor: userJson(world, actor),
      timestamp: at,
    })),
  );
});

commits.get("/commits", (c) => {
  const scope = inRepo(c, "contents:read");
  const git = scope.world.git(scope.repo.id);
  const path = c.req.query("path");
  const version = (sha: string | undefined): string | undefined => sha && entryAt(git, sha, path ?? "")?.sha;
  const history = ancestry(git, commitOf(scope, c.req.query("sha") || "HEAD", 404))
    .filter(({ sha, parents }) => !path || version(sha) !== version(parents[0]))
    .reverse();
  return list(c, history, ({ sha }) => commitJson(scope.world, scope.repo, sha));
});

commits.get("/commits/:ref{.+}/pulls", (c) => {
  const scope = inRepo(c, "pull_requests:read");
  const { world, repo } = scope;
  const sha = commitOf(scope, param(c, "ref"));
  const pulls = pullsOf(world, repo.id).filter(
    (pull) => pull.merge?.sha === sha || pullCommits(world, pull).some((each) => each.sha === sha),
  );
  return list(c, pulls, (pull) => simplePullJson(world, pull));
});

commits.get("/commits/:ref{.+}", async (c) => {
  const scope = inRepo(c, "contents:read");
  const { world, repo } = scope;
  const git = world.git(repo.id);
  const { sha, parents } = git.objects.commit(commitOf(scope, param(c, "ref")));
  if (wants(c, "sha")) return c.text(sha);
  if (wants(c, "diff")) return diffReply(c, await diffText(git, parents[0], sha));

  const files = await changedFiles(git, parents[0], sha);
  const { additions, deletions } = totals(files);
  return c.json({
    ...commitJson(world, repo, sha),
    stats: { additions, deletions, total: additions + deletions },
    files: files.slice(0, comparedFiles).map((file) => fileJson(world, repo, sha, file)),
  });
});

commits.get("/compare/:range{.+}", async (c) => {
  const scope = inRepo(c, "contents:read");
  const { world, repo } = scope;
  const git = world.git(repo.id);
  const [base = "", head = ""] = param(c, "range")
    .split("...")
    .map((name) => commitOf(scope, name.replace(`${repo.owner}:`, ""), 404));
  const common = found(mergeBase(git, base, head), "No common ancestor");
  if (wants(c, "diff")) return diffReply(c, await diffText(git, base, head));

  const ahead = commitsBetween(git, base, head);
  const behind = commitsBetween(git, head, base).length;
  const html = `${webUrl(world, repo)}/compare/${base}...${head}`;
  return c.json({
    url: c.req.url,
    html_url: html,
    permalink_url: html,
    diff_url: `${html}.diff`,
    patch_url: `${html}.patch`,
    status: ahead.length > 0 ? (behind ? "diverged" : "ahead") : behind ? "behind" : "identical",
    ahead_by: ahead.length,
    behind_by: behind,
    total_commits: ahead.length,
    base_commit: commitJson(world, repo, base),
    merge_base_commit: commitJson(world, repo, common),
    commits: ahead.slice(-listedCommits).map(({ sha }) => commitJson(world, repo, sha)),
    files: (await changedFiles(git, base, head))
      .slice(0, comparedFiles)
      .map((file) => fileJson(world, repo, head, file)),
  });
});

commits.post("/merges", async (c) => {
  const scope = inRepo(c, "contents:write");
  const { world, caller, repo } = scope;
  const given = await input(c, z.object({ base: z.string(), head: z.string(), commit_message: z.string().optional() }));
  const git = world.git(repo.id);
  const [base, head] = [found(git.tip(given.base), "Base does not exist"), commitOf(scope, given.head, 404)];
  if (contains(git, base, head)) return c.body(null, 204);

  const tree = await mergeTree(git, base, head);
  if (!tree || git.tip(given.base) !== base) throw new Refusal(409, "Merge conflict");

  const message = given.commit_message ?? `Merge ${given.head} into ${given.base}`;
  const sha = signedCommit(world, repo, caller.login, { tree, message, parents: [base, head] });
  pushRef(world, caller, repo, `refs/heads/${given.base}`, sha, 409);
  return c.json(commitJson(world, repo, sha), 201);
});
