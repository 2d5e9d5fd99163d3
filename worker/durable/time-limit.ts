import { Problem } from "../core/problem.ts";
import { type Backoff, nextDelay, SECOND } from "../core/time.ts";

/** Looks after each delay until `look` finds something, or the time is up. With `atOnce`, it also looks before them. */
export async function poll<T>(
  backoff: Backoff & { atOnce?: boolean },
  look: () => Promise<T | undefined>,
): Promise<T | undefined> {
  let found = backoff.atOnce ? await look() : undefined;

  for (let looks = 0; found === undefined; looks++) {
    const delay = nextDelay(backoff, looks);
    if (delay === undefined) break;

    await scheduler.wait(delay);
    found = await look();
  }

  return found;
}

/** Fails as an outage when the time is up. The work goes on. */
export function withTimeLimit<T>(work: Promise<T>, limit: number, message: string): Promise<T> {
  return withRenewableLimit(() => work, limit, message);
}

/** The same, for work that can start the time anew. */
export function withRenewableLimit<T>(
  start: (renew: () => void) => Promise<T>,
  limit: number,
  message: string,
): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  let timer: number | null = null;

  const renew = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => reject(new Problem("outage", message)), limit);
  };
  const work = start(renew);
  renew();

  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** For a step that the caller can do without. */
export function briefly<T>(work: Promise<T>): Promise<T> {
  return withTimeLimit(work, 3 * SECOND, "GitHub is slow to answer.");
}
