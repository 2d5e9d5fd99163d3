import type { Toolbox } from "./toolbox.ts";

/** What the clients use of an entry of `review_list`. */
export interface Waiting {
  pr: string;
  author: string;
  requestedAt: string;
  claims: { agent: string }[];
  untrusted: { title: string };
}

/** Every page of `review_list`. */
export async function reviewQueue(toolbox: Toolbox, filter: { repo?: string; reviewer?: string }): Promise<Waiting[]> {
  const queue: Waiting[] = [];
  let offset: number | undefined = 0;

  while (offset !== undefined) {
    const page: { pulls: Waiting[]; omitted?: { nextOffset: number } } = await toolbox.json("review_list", {
      ...filter,
      offset,
    });
    queue.push(...page.pulls);
    offset = page.omitted?.nextOffset;
  }

  return queue;
}
