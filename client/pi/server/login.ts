import { describeRights } from "../../local/rights.ts";
import { agentName, givenToken, knownServer } from "../../local/settings.ts";
import { signIn } from "../../local/sign-in.ts";
import type { Invocation } from "./command.ts";

const WITH_TOKEN = "--with-token";

export async function logIn({ dialer, ctx, words }: Invocation): Promise<void> {
  const agent = agentName("pi");
  if (!ctx.hasUI) throw new Error(`Signing in needs a UI. Run \`pullwire login <url> --agent ${agent}\`.`);
  if (givenToken()) {
    throw new Error("PULLWIRE_TOKEN is set, and would be used instead of a new login. Start Pi without it.");
  }

  const [typed, ...stray] = words.filter((word) => word !== WITH_TOKEN);
  if (stray.length > 0 || typed?.startsWith("-")) throw new Error(`Use /pullwire login [url] [${WITH_TOKEN}].`);

  const url = typed ?? knownServer(agent) ?? (await ctx.ui.input("The address of your Pullwire server"));
  if (!url) return;

  // The link stays on screen as a dialog, which is also the way to give up waiting.
  const waiting = new AbortController();
  const { signal } = waiting;
  const tell = (text: string): void => {
    void ctx.ui.select(text, ["Cancel"], { signal }).then(() => waiting.abort(new Error("Signing in was cancelled.")));
  };
  await signIn({ url, agent, withToken: words.includes(WITH_TOKEN), tell, signal }).finally(() => waiting.abort());

  const { connection } = (await dialer.line(ctx)).toolbox;
  const me = await connection.identity();
  ctx.ui.notify(`Signed in to ${connection.settings.url} as ${me.agent}: ${describeRights(me)}.`);
}
