import { Problem } from "../../problem.ts";
import type { Call } from "../call.ts";

/** `pr_wait {launchId}`: goes on waiting for a person, and gives what they said. */
export async function waitForLaunch(_call: Call, launchId: string, _timeout: number): Promise<unknown> {
  throw new Problem("not-found", `There is no launch ${launchId}.`);
}
