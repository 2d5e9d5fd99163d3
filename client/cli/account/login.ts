import { Command } from "commander";
import { showLink } from "../../local/browser.ts";
import { Connection, describeRights } from "../../local/connection.ts";
import { hasStatus, messageOf } from "../../local/errors.ts";
import { forgetToken, givenToken, knownServer, readConfig } from "../../local/settings.ts";
import { AgentCommand, agentOption, type CommonOptions, chosenAgent, connectionOf } from "../options.ts";
import { print, show } from "../output.ts";
import { type GrantOptions, type PersonOptions, serverOf, withSignInOptions, withTokenOption } from "./options.ts";

const URL_HELP = "the server (default: the one that this machine uses)";

export const login = withSignInOptions(new Command("login"))
  .description("sign an agent on this machine in")
  .argument("[url]", URL_HELP)
  .addOption(agentOption())
  .action(async (typed: string | undefined, options: GrantOptions) => {
    const { signIn } = await import("../../local/sign-in.ts");

    const url = serverOf(options, typed);
    const settings = await signIn({ ...options, url, agent: chosenAgent(options), repos: options.repo });
    const me = await new Connection(settings).identity();
    print(`Signed in to ${settings.url} as ${me.agent}: ${describeRights(me)}.`);
    if (givenToken()) console.error("PULLWIRE_TOKEN is set, and wins over this login. Unset it.");
  });

export const logout = new Command("logout")
  .description("revoke this agent's token, and forget it")
  .addOption(agentOption())
  .action(async (options: CommonOptions) => {
    const agent = chosenAgent(options);
    const { url, token } = readConfig().agents?.[agent] ?? {};
    if (!url || !token) return print(`No token is saved for the agent "${agent}".`);

    try {
      const connection = new Connection({ agent, url, token });
      await connection.api(`/api/tokens/${(await connection.identity()).name}`, { method: "DELETE" });
    } catch (error) {
      if (!hasStatus(error, 401)) throw new Error(`The token was not revoked, so it is kept. ${messageOf(error)}`);
    }

    forgetToken(agent, url);
    print(`Signed "${agent}" out of ${url}.`);
  });

export const whoami = new AgentCommand("whoami")
  .description("show who this agent is, and what it may do")
  .action(async (options: CommonOptions) => {
    const connection = connectionOf(options);
    const me = { ...(await connection.identity()), url: connection.settings.url };

    show(me, options, ({ agent, url }) => `${agent} at ${url}: ${describeRights(me)}`);
  });

export const dashboard = new Command("dashboard")
  .description("open the dashboard")
  .argument("[url]", URL_HELP)
  .addOption(agentOption())
  .addOption(withTokenOption())
  .addHelpText("after", "\nIf your server has no GitHub App, this sends it your GitHub token for a one-time link.")
  .action(async (typed: string | undefined, options: PersonOptions) => {
    const { postAsPerson, requireBrowserSignIn, signInMethods } = await import("../../local/sign-in.ts");
    const url = serverOf(options, typed);

    const byLink = options.withToken || !(await signInMethods({ url })).browser;
    if (!byLink) return showLink(url, "The dashboard", print);

    // A mistyped address must not get the GitHub token merely by saying that it has no App.
    if (!options.withToken && url !== knownServer(chosenAgent(options))) await requireBrowserSignIn({ url });

    const link = await postAsPerson<{ url: string }>({ url }, "/api/sign-in-links", {});
    await showLink(link.url, "This link signs one browser in, within ten minutes", print);
  });
