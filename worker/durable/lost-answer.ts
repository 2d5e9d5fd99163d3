import { isProblem, Problem } from "../core/problem.ts";
import { poll } from "./time-limit.ts";

/** A replica can be behind at the first look. */
const POLL_DELAYS = { first: 250, total: 1250 };
const MAX_FAILURES = 4;

export function unconfirmed(): Problem {
  return new Problem("outage", "GitHub did not confirm the write. Repeat the call: nothing is posted twice.");
}

/** Looks on GitHub for a write whose answer was lost. It gives nothing only when GitHub has shown that it is not there. */
export function lookForWrite<T>(look: () => Promise<T | undefined>): Promise<T | undefined> {
  let failures = 0;
  const lookUntilAnswered = (): Promise<T | undefined> =>
    look().catch(async (error: unknown) => {
      if (!isProblem(error, "outage") || ++failures === MAX_FAILURES) throw unconfirmed();
      return scheduler.wait(100 * failures).then(lookUntilAnswered);
    });

  return poll(POLL_DELAYS, lookUntilAnswered);
}
