import { Command } from "commander";
import type { AgentListing } from "../../../worker/contract.ts";
import { describeRights } from "../../local/connection.ts";
import { AgentCommand, agentOption, type CommonOptions, connectionOf, jsonOption } from "../options.ts";
import { print, show, table } from "../output.ts";
import { type GrantOptions, serverOf, withTokenRequestOptions } from "./options.ts";

const create = withTokenRequestOptions(new Command("create"))
  .description("make an agent, and print its token once")
  .argument("<name>", "the agent's name, like ci or claude-laptop")
  .addOption(jsonOption())
  .action(async (name: string, options: GrantOptions) => {
    const { createToken } = await import("../../local/sign-in.ts");
    const { withToken, scopes, repo: repos, replace } = options;

    const issued = await createToken({ url: serverOf(options), withToken }, { name, scopes, repos, replace });
    console.error(`${issued.agent}: ${describeRights(issued)}. Its token is not shown again.`);
    show(issued, options, ({ token }) => token);
  });

function rowOf({ name, scopes, repos, connected, usedAt, monitors }: AgentListing): string[] {
  const used = usedAt ? new Date(usedAt).toISOString().slice(0, 10) : "never";

  return [name, scopes.join(","), repos?.join(",") ?? "all", connected ? "now" : used, String(monitors.length)];
}

const list = new AgentCommand("list").description("list your agents").action(async (options: CommonOptions) => {
  const listed = await connectionOf(options).api<{ agents: AgentListing[] }>("/api/tokens");

  show(listed, options, ({ agents }) =>
    table([["NAME", "SCOPES", "REPOSITORIES", "USED", "MONITORS"], ...agents.map(rowOf)]),
  );
});

const revoke = new Command("revoke")
  .description("end an agent's token, sockets and monitors")
  .argument("<name>", "as `token list` shows it")
  .addOption(agentOption())
  .action(async (name: string, options: CommonOptions) => {
    await connectionOf(options).api(`/api/tokens/${encodeURIComponent(name)}`, { method: "DELETE" });

    print(`Revoked ${name}.`);
  });

export const token = new Command("token")
  .description("manage your agents' tokens")
  .addCommand(create)
  .addCommand(list)
  .addCommand(revoke);
