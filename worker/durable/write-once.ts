import { isProblem, Problem } from "../core/problem.ts";
import type { Lookup } from "../github/issues.ts";
import { poll } from "./time-limit.ts";

/** A replica can be behind at the first look. */
const POLL_DELAYS = { first: 250, total: 1250 };
const MAX_FAILURES = 4;

interface Write<T> {
  /** Whether an earlier call may have sent it. */
  wasTried: boolean;
  /** Whether to send it a second time, once GitHub has shown that the first did not arrive. */
  resend?: boolean;
  send(): Promise<T>;
  /** Looks on GitHub for the write's hidden id. */
  find(): Promise<Lookup<T>>;
}

function unconfirmed(): Problem {
  return new Problem("outage", "GitHub did not confirm the write. Repeat the call: nothing is posted twice.");
}

/** Makes a write that must not happen twice. `repeated` says that an earlier call had already made it. */
export async function writeOnce<T>(write: Write<T>): Promise<{ made: T; repeated: boolean }> {
  const earlier = write.wasTried ? await lookForWrite(write.find) : undefined;
  if (earlier) return { made: earlier, repeated: true };

  try {
    return { made: await write.send(), repeated: false };
  } catch (error) {
    if (!isProblem(error, "outage")) throw error;

    const found = await lookForWrite(write.find);
    if (found) return { made: found, repeated: false };
    if (!write.resend) throw unconfirmed();
    return writeOnce({ ...write, wasTried: false, resend: false });
  }
}

/** Gives nothing only when GitHub has shown that the write is not there. */
export async function lookForWrite<T>(find: Write<T>["find"]): Promise<T | undefined> {
  let failures = 0;
  let last: Lookup<T> = { truncated: false };

  const findUntilAnswered = (): Promise<Lookup<T>> =>
    find().catch(async (error: unknown) => {
      if (!isProblem(error, "outage") || ++failures === MAX_FAILURES) throw unconfirmed();
      return scheduler.wait(100 * failures).then(findUntilAnswered);
    });

  await poll(POLL_DELAYS, async () => {
    last = await findUntilAnswered();
    return last.found;
  });

  if (!last.found && last.truncated) throw unconfirmed();
  return last.found;
}
