import { z } from "zod";
import { clip, type Paged } from "../core/paging.ts";
import type { RepoRef } from "../core/reference.ts";
import { runState } from "./checks.ts";
import { type GitHub, repoParams } from "./client.ts";
import { maybe } from "./graphql.ts";
import { FIRST_THOUSAND, restList, resultPage } from "./paging.ts";
import { orNotFound } from "./runs.ts";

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
  .transform(({ id, name, status, conclusion, output: { annotations_count, ...output } }) => ({
    id,
    name,
    state: conclusion ?? status,
    failed: runState(status, conclusion) === "failed",
    annotations: annotations_count,
    output,
  }));

/** What a check run reports. An Actions job is a check run with the same id. */
export type CheckReport = z.output<typeof reportSchema>;

export async function readReport(github: GitHub, repo: RepoRef, id: number): Promise<CheckReport> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}";
  const request = github.request(route, { ...repoParams(repo), check_run_id: id });
  const { data } = await orNotFound(
    request,
    `${repo.name} has no job or check ${id}. Name its pull request or its run instead.`,
  );

  return reportSchema.parse(data);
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

export function readAnnotations(
  github: GitHub,
  repo: RepoRef,
  check: CheckReport,
  offset: number,
): Promise<Paged<Annotation>> {
  return resultPage(offset, async (paging) => {
    const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations";
    const { data, headers } = await github.request(route, { ...repoParams(repo), check_run_id: check.id, ...paging });
    const annotations = data.map(({ annotation_level, path, start_line, title, message }) => ({
      check: check.name,
      level: annotation_level ?? undefined,
      path,
      line: start_line,
      untrusted: { title: title || undefined, message: clip(message ?? "", 2000) },
    }));

    return { data: annotations, headers };
  });
}
