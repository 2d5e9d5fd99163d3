import type { Waiting } from "../../../worker/contract.ts";
import type { Adapter } from "../adapters/adapter.ts";
import { openInBrowser } from "../browser.ts";

/** A new launch is opened in the person's browser. They then have the link, so the call can wait for them. */
export const openBrowser: Adapter = {
  tools: ["open_code_diff", "open_code_diff_story", "open_code", "submit_pr_review"],

  async call({ input, connection, signal, onProgress }, next) {
    const text = await next(input);
    const { next: _advice, ...opened }: Waiting = JSON.parse(text);
    if (opened.status !== "opened") return text;

    // Only a page of our own server is ever handed to the system to open.
    const isShown = await openInBrowser(connection.settings.url + new URL(opened.url).pathname);
    if (!isShown || input.timeoutSeconds === 0) return text;

    onProgress?.({ progress: 0, message: `Opened ${opened.url}` });
    const waiting = { launchId: opened.launchId, timeoutSeconds: input.timeoutSeconds };
    const waited = await connection.call("pr_wait", waiting, { signal, onProgress }).catch(() => text);
    return JSON.stringify({ ...opened, ...JSON.parse(waited) }, null, 2);
  },
};
