import { z } from "zod";
import { unless } from "../../problem.ts";
import type { PullRef, RepoRef } from "../../rules/reference.ts";
import type { ChangedFile } from "../../rules/trivial/index.ts";
import { allPages, type GitHub, repoParams } from "../client.ts";
import { graphql, maybe } from "../graphql.ts";

const PLAIN_FILE = "100644";
const MODE_LINE = /^(?:old mode|new mode|new file mode|deleted file mode|index \S+) (\d{6})$/;
const COMPARE = "GET /repos/{owner}/{repo}/compare/{basehead}";

const fileSchema = z
  .object({
    filename: z.string(),
    previous_filename: maybe(z.string()),
    status: z.enum(["added", "removed", "modified", "renamed", "copied", "changed"]).catch("changed"),
    additions: z.number(),
    deletions: z.number(),
  })
  .transform<ChangedFile>(({ filename, previous_filename, ...rest }) => ({
    path: filename,
    previousPath: previous_filename,
    ...rest,
  }));

/** Two commits. Unlike a pull request's own list of files, what lies between them cannot move while it is read. */
export interface Range {
  repo: RepoRef;
  baseSha: string;
  headSha: string;
}

export interface Comparison {
  mergeBase: string;
  behindBy: number;
  /** 300 at most, without modes. */
  files: ChangedFile[];
}

function paramsOf({ repo, baseSha, headSha }: Range): Record<"owner" | "repo" | "basehead", string> {
  return { ...repoParams(repo), basehead: `${baseSha}...${headSha}` };
}

export async function compare(github: GitHub, range: Range): Promise<Comparison> {
  const { data } = await github.request(COMPARE, { ...paramsOf(range), per_page: 1 });

  return {
    mergeBase: data.merge_base_commit.sha,
    behindBy: data.behind_by,
    files: z.array(fileSchema).parse(data.files ?? []),
  };
}

/** Up to 3,000 files, without modes, of whatever the head is while they are read. */
export async function listFiles(github: GitHub, { repo, number }: PullRef): Promise<ChangedFile[]> {
  const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/files";
  const { items } = await allPages(
    async (page) =>
      z
        .array(fileSchema)
        .parse((await github.request(route, { ...repoParams(repo), pull_number: number, ...page })).data),
    30,
  );

  return items;
}

/**
 * The changed files with their modes, which GitHub's list lacks. The diff comes in the same trip and nearly always
 * shows that all are plain files. Only where it does not are the trees read.
 */
export async function readChanges(github: GitHub, range: Range): Promise<ChangedFile[]> {
  const [comparison, diff] = await Promise.all([
    compare(github, range),
    unless(["refused"], github.request(COMPARE, { ...paramsOf(range), mediaType: { format: "diff" } })),
  ]);

  const lines = typeof diff?.data === "string" ? String(diff.data).split("\n") : [];
  const modes = lines.flatMap((line) => MODE_LINE.exec(line)?.[1] ?? []);
  const allPlain = modes.length === comparison.files.length && modes.every((mode) => mode === PLAIN_FILE);
  if (!allPlain) return readTreeEntries(github, range, comparison);

  return comparison.files.map((file) => ({
    ...file,
    mode: file.status === "removed" ? undefined : PLAIN_FILE,
    previousMode: file.status === "added" ? undefined : PLAIN_FILE,
  }));
}

const treeSchema = maybe(
  z.object({ entries: z.array(z.object({ name: z.string(), mode: z.number(), size: z.number() })).default([]) }),
);

/** Gives each file its modes, and its size on the larger side, from the folders that hold it. */
export async function readTreeEntries(
  github: GitHub,
  { repo, headSha }: Range,
  { mergeBase, files }: Comparison,
): Promise<(ChangedFile & { size: number })[]> {
  const locate = (sha: string, path: string): [folder: string, name: string] => {
    const slash = path.lastIndexOf("/");
    return [`${sha}:${path.slice(0, Math.max(slash, 0))}`, path.slice(slash + 1)];
  };
  const sides = files.map(
    (file) => [locate(headSha, file.path), locate(mergeBase, file.previousPath ?? file.path)] as const,
  );
  const folders = [...new Set(sides.flat().map(([folder]) => folder))];
  if (folders.length === 0) return [];

  const query = `query Trees($repo: ID!, ${folders.map((_, index) => `$t${index}: String!`).join(", ")}) {
    node(id: $repo) { ... on Repository {
      ${folders.map((_, index) => `t${index}: object(expression: $t${index}) { ... on Tree { entries { name mode size } } }`).join("\n")}
    } }
  }`;
  const variables = Object.fromEntries(folders.map((folder, index) => [`t${index}`, folder]));
  const reply = z.object({ node: z.record(z.string(), treeSchema) });
  const { node } = await graphql(github, query, { repo: repo.nodeId, ...variables }, reply);

  return files.map((file, index) => {
    const [after, before] = (sides[index] ?? []).map(([folder, name]) =>
      node[`t${folders.indexOf(folder)}`]?.entries.find((entry) => entry.name === name),
    );
    const size = Math.max(after?.size ?? 0, before?.size ?? 0);
    return { ...file, mode: after?.mode.toString(8), previousMode: before?.mode.toString(8), size };
  });
}

/** Gives nothing for a file that is not there, or is not UTF-8 text. */
export async function readText(github: GitHub, repo: RepoRef, sha: string, path: string): Promise<string | undefined> {
  const request = github.request("GET /repos/{owner}/{repo}/contents/{path}", {
    ...repoParams(repo),
    path,
    ref: sha,
    mediaType: { format: "raw" },
    request: { parseSuccessResponseBody: false },
  });

  const body: unknown = (await unless(["not-found"], request))?.data;
  if (!(body instanceof ReadableStream)) return undefined;

  const text = await new Response(body).text();
  return /[\0\uFFFD]/.test(text) ? undefined : text;
}
