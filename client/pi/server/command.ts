import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { completing, notifyingErrors } from "../commands.ts";
import { readPreferences, setPreference } from "../preferences.ts";
import type { Surface } from "../surface.ts";
import { describeContext, readContext } from "./context.ts";
import type { Dialer } from "./dialer.ts";

export interface Invocation extends Surface {
  dialer: Dialer;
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

export function registerCommand(surface: Surface, dialer: Dialer): void {
  surface.pi.registerCommand("pullwire", {
    description: "Pullwire: context, health, login, duty, sweep, settings",
    getArgumentCompletions: completing(FORMS),

    handler: (args, ctx) =>
      notifyingErrors(ctx, () => {
        const [name = "context", ...words] = args.split(/\s+/).filter(Boolean);
        const run = subcommands.get(name.toLowerCase());
        if (!run) throw new Error(`There is no /pullwire ${name}. Use one of: ${[...subcommands.keys()].join(", ")}.`);

        return run({ ...surface, dialer, ctx, words });
      }),
  });
}

async function context({ dialer, toolsets, ctx }: Invocation): Promise<void> {
  ctx.ui.notify(describeContext(await readContext(dialer, toolsets, ctx)));
}

async function health({ dialer, ctx }: Invocation): Promise<void> {
  const line = await dialer.line(ctx);
  const { connection } = line.toolbox;

  const started = performance.now();
  await connection.api("/api/me");
  const took = Math.round(performance.now() - started);

  const events = line.link?.connected ? "Events are arriving." : "The event socket is not connected; trying again now.";
  ctx.ui.notify(`${connection.settings.url} answered in ${took} ms and accepts the token. ${events}`);
  await line.revive();
}

async function duty({ dialer, ctx, words }: Invocation): Promise<void> {
  const on = switchedOn(words, "/pullwire duty");
  await (await dialer.line(ctx)).setDuty(on);

  ctx.ui.notify(`Review requests ${on ? "now wake" : "do not wake"} this conversation.`);
}

async function login(invocation: Invocation): Promise<void> {
  await (await import("./login.ts")).logIn(invocation);
}

async function sweep(invocation: Invocation): Promise<void> {
  await (await import("./sweep.ts")).sweepForAgent(invocation);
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
