import { describeSweep, FLOWS, sweep } from "../../local/sweep/sweep.ts";
import type { Invocation } from "./command.ts";

/** Does the steps that need no model, and hands the rest to the agent. It only ever proposes a merge. */
export async function sweepForAgent({ dialer, mailbox, ctx, words: [word, ...repos] }: Invocation): Promise<void> {
  const flow = FLOWS.find((name) => name === word?.toLowerCase());
  if (!flow) throw new Error(`Use /pullwire sweep ${FLOWS.join("|")} [owner/name …].`);

  const { toolbox, closed } = await dialer.line(ctx);
  ctx.ui.notify(`Sweeping as ${flow}…`);
  const outcomes = await sweep(toolbox, { flow, repos: repos.length > 0 ? repos : undefined, signal: closed });
  if (closed.aborted) return;

  const list = describeSweep(outcomes);
  if (!outcomes.some(({ state }) => state === "needs-agent")) return ctx.ui.notify(list);

  const task = `[Pullwire] The user ran the ${flow} sweep. Do what needs an agent, then tell them what is left.`;
  mailbox.post(() => ({ text: `${task}\n\n${list}` }));
  mailbox.deliver();
}
