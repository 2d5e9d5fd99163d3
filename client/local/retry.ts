// The dashboard uses this too, so nothing here may need Node.

const FIRST_RETRY_MS = 250;
export const LAST_RETRY_MS = 15_000;

export function backoffMs(earlierFailures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** earlierFailures, LAST_RETRY_MS);
}

/** Tries again after the milliseconds that `delayAfter` gives, and throws if it gives none. `signal` cuts a delay short. */
export async function retrying<Result>(
  attempt: () => Promise<Result>,
  delayAfter: (error: unknown, earlierFailures: number) => number | undefined,
  signal?: AbortSignal,
): Promise<Result> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      const delayMs = delayAfter(error, failures);
      if (delayMs === undefined) throw error;
      await pause(delayMs, signal);
    }
  }
}

export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}
