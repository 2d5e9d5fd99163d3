import { setTimeout as sleep } from "node:timers/promises";
import { showLink } from "../../local/browser.ts";
import type { Connection } from "../../local/connection.ts";

/** Sends the person to a page, and waits until they have done there what an agent's token cannot. */
export async function awaitPerson(
  { settings: { url } }: Connection,
  path: string,
  isDone: () => Promise<boolean>,
  otherwise: string,
): Promise<void> {
  const { APPROVAL_TIMEOUT_MS, requireBrowserSignIn } = await import("../../local/sign-in.ts");
  await requireBrowserSignIn({ url });
  await showLink(url + path, "Confirm this in your browser");

  for (const deadline = Date.now() + APPROVAL_TIMEOUT_MS; !(await isDone()); await sleep(1000)) {
    if (Date.now() > deadline) throw new Error(`Nobody confirmed this within ten minutes, so ${otherwise}.`);
  }
}
