import { z } from "zod";
import { clip } from "../core/paging.ts";
import { Problem, unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import { runState } from "./checks.ts";
import { type GitHub, repoParams } from "./client.ts";
import { maybe } from "./graphql.ts";
import { FIRST_THOUSAND, type Paging, restList } from "./paging.ts";

/** What a check run says of itself. An Actions job is a check run with the same id. */
export interface CheckReport {
  id: number;
  name: string;
  state: string;
  failed: boolean;
  annotations: number;
  output: { title?: string; summary?: string; text?: string };
}

const reportSchema = z
  .object({
    id: z.number(),
    name: z.string(),
    status: z.string(),
    conclusion: maybe(z.string()),
    output: z.object({
      title: maybe(z.string()),
      summary: maybe(z.string()),
      text: maybe(z.string()),
      annotations_count: z.number(),
    }),
  })
  .transform<CheckReport>(({ id, name, status, conclusion, output: { annotations_count, ...output } }) => ({
    id,
    name,
    state: conclusion ?? status,
    failed: runState(status, conclusion) === "failed",
    annotations: annotations_count,
    output,
  }));

export async function readReport(github: GitHub, repo: RepoRef, id: number): Promise<CheckReport> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}";
  const answer = await unless(["not-found"], github.request(route, { ...repoParams(repo), check_run_id: id }));
  if (!answer) throw new Problem("not-found", `${repo.name} has no job or check ${id}. github_pull checks lists them.`);

  return reportSchema.parse(answer.data);
}

/** The latest of each check on a commit, failed ones first. */
export async function listReports(github: GitHub, repo: RepoRef, sha: string): Promise<CheckReport[]> {
  const route = "GET /repos/{owner}/{repo}/commits/{ref}/check-runs";
  const { items } = await restList(async (page) => {
    const { data, headers } = await github.request(route, { ...repoParams(repo), ref: sha, ...page });
    return { data: z.array(reportSchema).parse(data.check_runs), headers };
  }, FIRST_THOUSAND);

  return items.sort((left, right) => Number(right.failed) - Number(left.failed) || left.id - right.id);
}

export interface Annotation {
  check: string;
  level?: string;
  path: string;
  line: number;
  untrusted: { title?: string; message: string };
}

export async function readAnnotations(
  github: GitHub,
  repo: RepoRef,
  check: CheckReport,
  paging: Paging,
): Promise<Annotation[]> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations";
  const { data } = await github.request(route, { ...repoParams(repo), check_run_id: check.id, ...paging });

  return data.map(({ annotation_level, path, start_line, title, message }) => ({
    check: check.name,
    level: annotation_level ?? undefined,
    path,
    line: start_line,
    untrusted: { title: title || undefined, message: clip(message ?? "", 2000) },
  }));
}
