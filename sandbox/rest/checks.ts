import { z } from "zod";
import { Refusal } from "../errors.ts";
import { checkJson, statusJson, suiteJson } from "../json/checks.ts";
import { apiUrl, repoJson, webUrl } from "../json/repos.ts";
import { addStatus, appSuite, latestChecks, saveCheck, statusesOn, suitesOn } from "../model/checks.ts";
import type { App, CheckRun, CheckSuite } from "../state/records.ts";
import { commitKey, timestamp } from "../state/world.ts";
import {
  commitOf,
  countedList,
  date,
  idParam,
  input,
  inRepo,
  list,
  matching,
  ownedBy,
  page,
  param,
  type Request,
  repoRoutes,
} from "./request.ts";

export const checks = repoRoutes();

const instant = date.nullish().transform((text) => (text ? timestamp(Date.parse(text)) : undefined));
const annotation = z.object({
  path: z.string(),
  start_line: z.number(),
  end_line: z.number(),
  annotation_level: z.enum(["notice", "warning", "failure"]),
  message: z.string(),
  title: z.string().optional(),
  raw_details: z.string().optional(),
});
const outputText = z.string().refine((text) => Buffer.byteLength(text) <= 65_535, "Only 65535 bytes are allowed");
const checkInput = z.object({
  name: z.string().min(1).optional(),
  status: z.enum(["queued", "in_progress", "completed"]).optional(),
  conclusion: z
    .enum(["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"])
    .nullish(),
  details_url: z.string().optional(),
  external_id: z.string().optional(),
  started_at: instant,
  completed_at: instant,
  output: z
    .object({
      title: z.string().optional(),
      summary: outputText,
      text: outputText.optional(),
      annotations: z.array(annotation).max(50).default([]),
    })
    .optional(),
});

function checksApp(c: Request): App {
  const { app, installation } = c.var.caller;
  if (!app || !installation) throw new Refusal(403, "You must authenticate via a GitHub App.");
  return app;
}

function changesOf(given: z.infer<typeof checkInput>, existing?: CheckRun): Partial<CheckRun> {
  const { name, status, conclusion, output } = given;
  if (status === "completed" && !conclusion && !existing?.conclusion) {
    throw new Refusal(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.');
  }

  if (output && output.title === undefined && !existing) {
    throw new Refusal(422, 'Invalid request.\n\n"title" wasn\'t supplied.');
  }

  return {
    name,
    // GitHub accepts a request to set a completed run back, and the run stays completed.
    status: existing?.conclusion ? "completed" : status,
    conclusion: conclusion ?? undefined,
    detailsUrl: given.details_url,
    externalId: given.external_id,
    startedAt: given.started_at,
    completedAt: given.completed_at,
    output: output && {
      title: output.title ?? existing?.output.title ?? null,
      summary: output.summary,
      text: output.text ?? null,
    },
    annotations: [...(existing?.annotations ?? []), ...(output?.annotations ?? [])],
  };
}

function listChecks(c: Request, suites: CheckSuite[]): Response {
  const { world } = c.var;
  const all = suites.flatMap((suite) =>
    c.req.query("filter") === "all" ? world.db.checks.of(suite.id) : latestChecks(world, suite),
  );
  const chosen = matching(
    c,
    all.toSorted((a, b) => b.id - a.id),
    { check_name: ({ name }) => name, status: ({ status }) => status },
  );
  return countedList(c, "check_runs", chosen, (check) => checkJson(world, check));
}

function suitesAtRef(c: Request): CheckSuite[] {
  const scope = inRepo(c, "checks:read");
  return matching(c, suitesOn(scope.world, scope.repo.id, commitOf(scope, param(c, "ref"))), {
    app_id: ({ appId }) => appId,
  });
}

const checkOf = (c: Request): CheckRun => ownedBy(inRepo(c, "checks:read").repo, c.var.world.db.checks.get(idParam(c)));
const suiteOf = (c: Request): CheckSuite =>
  ownedBy(inRepo(c, "checks:read").repo, c.var.world.db.suites.get(idParam(c)));

checks.post("/check-runs", async (c) => {
  const scope = inRepo(c, "checks:write");
  const { world, repo } = scope;
  const given = await input(c, checkInput.extend({ name: z.string().min(1), head_sha: z.string() }));
  const changes = changesOf(given);
  const suite = appSuite(world, checksApp(c), repo, commitOf(scope, given.head_sha));
  return c.json(checkJson(world, saveCheck(world, suite, undefined, changes)), 201);
});

checks.patch("/check-runs/:id", async (c) => {
  const { world } = inRepo(c, "checks:write");
  const check = checkOf(c);
  const suite = world.db.suites.need(check.suiteId);
  if (suite.appId !== checksApp(c).id) throw new Refusal(403, "Invalid app_id: this check run belongs to another App");
  return c.json(checkJson(world, saveCheck(world, suite, check, changesOf(await input(c, checkInput), check))));
});

checks.get("/check-runs/:id", (c) => c.json(checkJson(c.var.world, checkOf(c))));

checks.get("/check-runs/:id/annotations", (c) => {
  const { world } = c.var;
  const check = checkOf(c);
  return list(c, check.annotations, (each) => ({
    start_column: null,
    end_column: null,
    title: null,
    raw_details: null,
    ...each,
    blob_href: `${webUrl(world, world.repoOf(check))}/blob/${check.sha}/${each.path}`,
  }));
});

const fullSuiteJson = (c: Request, suite: CheckSuite): object => ({
  ...suiteJson(c.var.world, suite),
  repository: repoJson(c.var.world, c.var.world.repoOf(suite)),
});

checks.post("/check-suites", async (c) => {
  const scope = inRepo(c, "checks:write");
  const { head_sha } = await input(c, z.object({ head_sha: z.string() }));
  return c.json(fullSuiteJson(c, appSuite(scope.world, checksApp(c), scope.repo, commitOf(scope, head_sha))), 201);
});

checks.get("/check-suites/:id", (c) => c.json(fullSuiteJson(c, suiteOf(c))));
checks.get("/check-suites/:id/check-runs", (c) => listChecks(c, [suiteOf(c)]));
checks.get("/commits/:ref{.+}/check-runs", (c) => listChecks(c, suitesAtRef(c)));
checks.get("/commits/:ref{.+}/check-suites", (c) =>
  countedList(c, "check_suites", suitesAtRef(c), (suite) => fullSuiteJson(c, suite)),
);

const mostStatuses = 1000;
const statusInput = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
  description: z
    .string()
    .max(140)
    .refine((text) => !/[\u{10000}-\u{10ffff}]/u.test(text), "description doesn't accept 4-byte Unicode")
    .nullable()
    .default(null),
  target_url: z.string().nullable().default(null),
});

checks.post("/statuses/:sha", async (c) => {
  const scope = inRepo(c, "statuses:write");
  const { world, caller, repo } = scope;
  const { target_url: targetUrl, ...given } = await input(c, statusInput);
  const sha = commitOf(scope, param(c, "sha"));
  const earlier = world.db.statuses.of(commitKey({ repoId: repo.id, sha }));
  if (earlier.filter(({ context }) => context.toLowerCase() === given.context.toLowerCase()).length >= mostStatuses) {
    throw new Refusal(422, "This SHA and context has reached the maximum number of statuses.");
  }

  const status = addStatus(world, repo, { ...given, targetUrl, author: caller.login, sha });
  return c.json(statusJson(world, status), 201);
});

checks.on("GET", ["/commits/:ref{.+}/statuses", "/statuses/:ref{.+}"], (c) => {
  const scope = inRepo(c, "statuses:read");
  const statuses = scope.world.db.statuses.of(
    commitKey({ repoId: scope.repo.id, sha: commitOf(scope, param(c, "ref"), 404) }),
  );
  return list(c, statuses.reverse(), (status) => statusJson(scope.world, status));
});

checks.get("/commits/:ref{.+}/status", (c) => {
  const scope = inRepo(c, "statuses:read");
  const { world, repo } = scope;
  const sha = commitOf(scope, param(c, "ref"), 404);
  const statuses = statusesOn(world, repo.id, sha);
  const has = (...states: string[]): boolean => statuses.some(({ state }) => states.includes(state));
  const commitUrl = `${apiUrl(world, repo)}/commits/${sha}`;

  return c.json({
    state: has("error", "failure") ? "failure" : has("pending") || statuses.length === 0 ? "pending" : "success",
    statuses: page(c, statuses).map((status) => statusJson(world, status)),
    sha,
    total_count: statuses.length,
    repository: repoJson(world, repo),
    commit_url: commitUrl,
    url: `${commitUrl}/status`,
  });
});
