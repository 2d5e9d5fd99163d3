import { readInbox } from "../../client/local/inbox.ts";
import type { InboxPage } from "../../worker/contract.ts";
import { type Part, type SmokeRun, until } from "./run.ts";
import { CHECK } from "./scratch-repo.ts";

const FAILED = new RegExp(`CI failed.*${CHECK}`);

/** A check fails and the agent is woken, in a wait and on a socket; it pushes a fix, and the ready label appears. */
export const mainJob: Part = {
  name: "main",
  title: "The main job",

  async run({ run, repo, diagnosis }) {
    const pull = await run.step("open a pull request", async () => {
      const base = await repo.defaultBranch();
      const head = await repo.createBranch("fix", base, { [`${repo.prefix}-first.txt`]: "first\n" });
      await repo.report(head, "pending");

      return repo.openPull(head, base);
    });
    const name = `${repo.name}#${pull.number}`;

    let cursor = await run.step(`monitor ${name}`, () => run.monitor(pull.number, { flushOnCiFailure: true }));

    /** Other sessions of the agent share its inbox, so a report must be of this pull request. */
    const reports = ({ events }: InboxPage, pattern: RegExp): boolean =>
      events.some(({ pr, text }) => pr?.toLowerCase() === name.toLowerCase() && pattern.test(text));

    /** Reads only the inbox, so that it is the server that has to notice the change. */
    async function waitFor(pattern: RegExp, signal: AbortSignal): Promise<void> {
      for (;;) {
        const page = await run.call<InboxPage>("pr_wait", pull.number, { cursor }, signal);
        cursor = page.cursor;
        if (reports(page, pattern)) return;
      }
    }

    const nextPage = openSocket(run);
    await run.step("open a live socket", nextPage);

    await run.step("fail a check, and be woken", async (signal) => {
      await repo.report(pull.head, "failure");
      await waitFor(FAILED, signal);
    });

    await run.step("hear that on the socket", async (signal) => {
      for (;;) if (reports(await nextPage(signal), FAILED)) return;
    });

    await run.step("push a fix, and hear that it is ready", async (signal) => {
      await repo.report(await repo.push(pull.head, { [`${repo.prefix}-second.txt`]: "second\n" }), "success");
      await waitFor(/now ready/, signal);
    });

    await run.step("see the ready label on GitHub", (signal) => {
      const isReady = (label: string): boolean => label.toLowerCase() === diagnosis.readyLabel?.toLowerCase();
      return until(async () => (await repo.read(pull)).labels.some(isReady), signal);
    });
  },
};

/** Gives a reader of the pages of one socket. A second socket would catch up, and hide that nothing came live. */
function openSocket(run: SmokeRun): (signal: AbortSignal) => Promise<InboxPage> {
  const closed = new AbortController();
  const pages = readInbox(run.connection, {
    signal: closed.signal,
    onState(state) {
      if (!state.connected) closed.abort(new Error(`${state.message} Does a proxy or a firewall stop WebSockets?`));
    },
  });
  run.defer({ what: "close the socket", run: async () => closed.abort() });

  return async (signal) => {
    const close = (): void => closed.abort(signal.reason);
    signal.addEventListener("abort", close);

    const { done, value } = await pages.next().finally(() => signal.removeEventListener("abort", close));
    if (done) throw closed.signal.reason;
    return value;
  };
}
