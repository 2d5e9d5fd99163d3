import { isProblem, Problem } from "../core/problem.ts";

/** How long to wait before each look. A replica can be behind at the first. */
const WAITS = [250, 1000];
const MAX_FAILURES = 4;

export function unconfirmed(): Problem {
  return new Problem("outage", "GitHub did not confirm the write. Repeat the call: nothing is posted twice.");
}

/** Looks on GitHub for a write whose answer was lost. It gives nothing only when GitHub has shown that it is not there. */
export async function lookForWrite<T>(look: () => Promise<T | undefined>): Promise<T | undefined> {
  let failures = 0;
  const lookUntilAnswered = (): Promise<T | undefined> =>
    look().catch(async (error: unknown) => {
      if (!isProblem(error, "outage") || ++failures === MAX_FAILURES) throw unconfirmed();
      return scheduler.wait(100 * failures).then(lookUntilAnswered);
    });

  for (const wait of WAITS) {
    await scheduler.wait(wait);

    const found = await lookUntilAnswered();
    if (found) return found;
  }

  return undefined;
}
