import type { Connection } from "../connection.ts";

export interface OpenPull {
  repo: string;
  number: number;
  author: { login: string; bot: boolean };
  labels: string[];
}

/** The open pull requests that the agent may see and that `keep` accepts, as `owner/name#12`. */
export async function openPulls(
  connection: Connection,
  filter: { repo?: string; author?: string },
  keep: (pull: OpenPull) => boolean = () => true,
): Promise<string[]> {
  const pulls: OpenPull[] = [];
  let cursor: string | undefined;

  do {
    const given = Object.entries({ ...filter, cursor }).flatMap(([key, value]) => (value ? [[key, value]] : []));
    const path = `/api/dashboard?${new URLSearchParams(Object.fromEntries(given))}`;
    const page = await connection.api<{ pulls: OpenPull[]; nextCursor?: string }>(path, { timeoutMs: 45_000 });

    pulls.push(...page.pulls);
    cursor = page.nextCursor;
  } while (cursor);

  return pulls.filter(keep).map(({ repo, number }) => `${repo}#${number}`);
}
