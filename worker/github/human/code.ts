import { Problem } from "../../problem.ts";
import type { PullRef, RepoRef } from "../../rules/reference.ts";
import { type GitHub, repoParams } from "../client.ts";

/** Is told the size of each piece that arrives, and throws to stop the download. */
export type Meter = (bytes: number) => void;

/** Without `commits`, it is the diff that GitHub shows for the pull request at this moment. */
export async function readDiff(
  github: GitHub,
  { repo, number }: PullRef,
  commits: { base: string; head: string } | undefined,
  meter: Meter,
): Promise<string> {
  const what = commits ? `compare/${commits.base}...${commits.head}` : `pulls/${number}`;

  return (await download(github, repo, what, { format: "diff", meter })).text;
}

/** Gives nothing for a folder. */
export async function readFile(
  github: GitHub,
  repo: RepoRef,
  { path, ref }: { path: string; ref?: string },
  meter: Meter,
): Promise<string | undefined> {
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  const query = ref ? `?ref=${encodeURIComponent(ref)}` : "";
  const { text, type } = await download(github, repo, `contents/${encoded}${query}`, { format: "raw", meter });

  return type.startsWith("application/json") ? undefined : text;
}

async function download(
  github: GitHub,
  repo: RepoRef,
  what: string,
  { format, meter }: { format: string; meter: Meter },
): Promise<{ text: string; type: string }> {
  const { data, headers } = await github.request(`GET /repos/{owner}/{repo}/${what}`, {
    ...repoParams(repo),
    headers: { accept: `application/vnd.github.${format}` },
    request: { parseSuccessResponseBody: false },
  });

  const body: ReadableStream<Uint8Array> | null = data;
  const decoder = new TextDecoder();
  let text = "";

  try {
    for await (const bytes of body ?? []) {
      meter(bytes.length);
      text += decoder.decode(bytes, { stream: true });
    }
  } catch (error) {
    throw error instanceof Problem ? error : new Problem("outage", "GitHub's answer broke off. Try again in a moment.");
  }

  return { text: text + decoder.decode(), type: headers["content-type"] ?? "" };
}
