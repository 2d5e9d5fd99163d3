import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describeRights } from "../../local/connection.ts";
import { agentName, givenToken, knownServer } from "../../local/settings.ts";
import { completing, notifyingErrors } from "../extension-api.ts";
import { readPreferences, setPreference } from "../preferences.ts";
import type { Services } from "./client.ts";
import type { Connector } from "./connector.ts";
import { describeContext, readContext } from "./context.ts";

interface Invocation extends Services {
  connector: Connector;
  ctx: ExtensionContext;
  words: string[];
}

const subcommands = new Map(Object.entries({ context, health, login, duty, sweep, settings }));

const FORMS = [
  "context",
  "health",
  "login",
  "duty on",
  "duty off",
  "sweep requester",
  "sweep reviewer",
  "sweep steward",
  "settings",
  "settings footer on",
  "settings footer off",
];

export function registerCommand(services: Services, connector: Connector): void {
  services.pi.registerCommand("pullwire", {
    description: "Pullwire: context, health, login, duty, sweep, settings",
    getArgumentCompletions: completing(FORMS),

    handler: (args, ctx) =>
      notifyingErrors(ctx, () => {
        const [name = "context", ...words] = args.split(/\s+/).filter(Boolean);
        const run = subcommands.get(name.toLowerCase());
        if (!run) throw new Error(`There is no /pullwire ${name}. Use one of: ${[...subcommands.keys()].join(", ")}.`);

        return run({ ...services, connector, ctx, words });
      }),
  });
}

async function context({ connector, toolsets, ctx }: Invocation): Promise<void> {
  ctx.ui.notify(describeContext(await readContext(connector, toolsets, ctx)));
}

async function health({ connector, ctx }: Invocation): Promise<void> {
  const client = await connector.client(ctx);
  const { connection } = client.toolbox;

  const started = performance.now();
  await connection.api("/api/me");
  const took = Math.round(performance.now() - started);

  const events = client.socket?.connected
    ? "Events are arriving."
    : "The event socket is not connected; trying again now.";
  ctx.ui.notify(`${connection.settings.url} answered in ${took} ms and accepts the token. ${events}`);
  await client.reconnectNow();
}

async function duty({ connector, ctx, words }: Invocation): Promise<void> {
  const on = switchedOn(words, "/pullwire duty");
  await (await connector.client(ctx)).setDuty(on);

  ctx.ui.notify(`Review requests ${on ? "now wake" : "do not wake"} this conversation.`);
}

async function settings({ footer, ctx, words: [name, ...words] }: Invocation): Promise<void> {
  if (name && name.toLowerCase() !== "footer") throw new Error("Use /pullwire settings footer on, or off.");

  const title = `Pullwire in the status line (now ${readPreferences().footer === false ? "off" : "on"})`;
  const choice = words[0] ?? (await ctx.ui.select(title, ["on", "off"]));
  if (!choice) return;

  const shown = switchedOn([choice], "/pullwire settings footer");
  setPreference("footer", shown);
  footer.update({ shown });
  ctx.ui.notify(`Pullwire's status line is ${shown ? "on" : "off"}.`);
}

function switchedOn(words: string[], command: string): boolean {
  const word = words.join(" ").toLowerCase();
  if (word !== "on" && word !== "off") throw new Error(`Use ${command} on, or off.`);
  return word === "on";
}

const WITH_TOKEN = "--with-token";

async function login({ connector, ctx, words }: Invocation): Promise<void> {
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
  const { signIn } = await import("../../local/sign-in.ts");
  await signIn({ url, agent, withToken: words.includes(WITH_TOKEN), tell, signal }).finally(() => waiting.abort());

  const { connection } = (await connector.client(ctx)).toolbox;
  const me = await connection.identity();
  ctx.ui.notify(`Signed in to ${connection.settings.url} as ${me.agent}: ${describeRights(me)}.`);
}

/** Does the steps that need no model, and hands the rest to the agent. It only ever proposes a merge. */
async function sweep({ connector, messages, ctx, words: [word, ...named] }: Invocation): Promise<void> {
  const { describeSweep, FLOWS, sweep } = await import("../../local/sweep/sweep.ts");
  const flow = FLOWS.find((name) => name === word?.toLowerCase());
  if (!flow) throw new Error(`Use /pullwire sweep ${FLOWS.join("|")} [owner/name …].`);

  const { toolbox, closed } = await connector.client(ctx);
  ctx.ui.notify(`Sweeping as ${flow}…`);
  const onIncomplete = (advice: string): void => ctx.ui.notify(advice, "warning");
  const repos = named.length > 0 ? named : undefined;
  const outcomes = await sweep(toolbox, { flow, repos, signal: closed, onIncomplete });
  if (closed.aborted) return;

  const list = describeSweep(outcomes);
  if (!outcomes.some(({ state }) => state === "needs-agent")) return ctx.ui.notify(list);

  const task = `[Pullwire] The user ran the ${flow} sweep. Do what needs an agent, then tell them what is left.`;
  messages.post(() => ({ text: `${task}\n\n${list}` }));
  messages.deliver();
}
