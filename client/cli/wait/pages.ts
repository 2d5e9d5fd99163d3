import type { InboxEvent, InboxPage } from "../../../worker/contract.ts";
import type { Connection } from "../../local/connection.ts";
import { isForAll, type Link, readInbox, reportOutage } from "../../local/inbox.ts";

export interface PageOptions {
  cursor?: number;
  /** `owner/name#12` */
  pr?: string;
  /** Of the monitor on `pr`. Its last event names no pull request once the agent has lost access. */
  monitorId?: string;
  timeoutSeconds?: number;
  signal?: AbortSignal;
}

/** The inbox until the timeout. It rides out an outage, but never starts or ends in one without saying so. */
export async function* readPages(connection: Connection, options: PageOptions): AsyncGenerator<InboxPage> {
  const { cursor, pr, monitorId, timeoutSeconds } = options;
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, options.signal ?? stop.signal]);
  let outage: string | undefined;
  let started = false;

  const endsMonitor = ({ last, ref }: InboxEvent): boolean => last === true && ref === monitorId;
  const onLink = (link: Link): void => {
    outage = link.connected ? undefined : link.message;
    if (started) reportOutage(link);
    else if (outage) stop.abort();
  };

  for await (const page of readInbox(connection, { cursor, signal, onLink })) {
    // Counted from the first page, so that even the shortest wait sees what is there already.
    if (!started && timeoutSeconds !== undefined) setTimeout(() => stop.abort(), timeoutSeconds * 1000).unref();
    started = true;

    const events = page.events.filter((event) => !pr || isForAll(event) || event.pr === pr || endsMonitor(event));
    yield { events, cursor: page.cursor };
  }

  if (outage && stop.signal.aborted) throw new Error(outage);
}
