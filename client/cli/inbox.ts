import type { Inbox, InboxItem } from "../../worker/contract.ts";
import { AgentCommand, type CommonOptions, connectionOf } from "./options.ts";
import { show } from "./output.ts";

export const inboxCommand = new AgentCommand("inbox")
  .description("list what needs you: confirmations, reviews, and work that has stalled")
  .action(async (options: CommonOptions): Promise<void> => {
    const connection = connectionOf(options);

    show(await connection.api<Inbox>("/api/inbox"), options, (inbox) => describeInbox(inbox, connection.settings.url));
  });

function describeItem({ repo, number, title, what, why, since, path }: InboxItem, server: string): string {
  const subject = [repo && number ? `${repo}#${number}` : repo, title?.replace(/\s+/g, " ")].filter(Boolean).join("  ");

  return `${subject}\n  ${what}.\n  ${why}. Since ${new Date(since).toLocaleString()}.\n  ${server}${path}`;
}

function describeInbox({ items, total, unavailable = [] }: Inbox, server: string): string {
  const parts = [
    ...items.map((item) => describeItem(item, server)),
    total > items.length && `${total - items.length} more are listed once these are done.`,
    ...unavailable.map((owner) => `What waits in ${owner} could not be loaded. Try again.`),
  ];

  return parts.filter(Boolean).join("\n\n") || "Nothing needs you.";
}
