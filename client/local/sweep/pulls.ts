import type { Board, BoardPull } from "../../../worker/contract.ts";
import type { Connection } from "../connection.ts";

/** The open pull requests that the agent may see and that `keep` accepts, as `owner/name#12`. */
export async function openPulls(
  connection: Connection,
  filter: { repo?: string; author?: string },
  keep: (pull: BoardPull) => boolean = () => true,
): Promise<string[]> {
  const pulls: BoardPull[] = [];
  const { repo = "", author = "" } = filter;
  let cursor = "";

  do {
    const query = new URLSearchParams({ repo, author, cursor });
    const page = await connection.api<Board>(`/api/dashboard?${query}`, { timeoutMs: 45_000 });

    pulls.push(...page.pulls);
    cursor = page.nextCursor ?? "";
  } while (cursor);

  return pulls.filter(keep).map((pull) => `${pull.repo}#${pull.number}`);
}
