import { Command, Option } from "commander";
import type { ListedUpgrade, OrderStopped, UpgradeList, UpgradeOrder } from "../../worker/contract.ts";
import { AgentCommand, type CommonOptions, connectionOf, openToolbox, type RepoOptions } from "./options.ts";
import { show, table } from "./output.ts";
import { repoArgument, repoFrom } from "./queue.ts";

const list = new AgentCommand("list")
  .description("show the standing orders, and how far each upgrade is (the default)")
  .option("--repo <owner/name>", "only this repository (default: all that you can see)")
  .action(async (options: RepoOptions) => {
    const query = new URLSearchParams({ repo: options.repo ?? "" });

    show(await connectionOf(options).api<UpgradeList>(`/api/upgrades?${query}`), options, describeList);
  });

const start = new AgentCommand("start")
  .description("have the server merge bots' upgrades as they turn green (needs the merge scope)")
  .addArgument(repoArgument())
  .addOption(new Option("--max-step <step>", "take less than the policy allows").choices(["patch", "minor"]))
  .action(async (typed: string | undefined, options: CommonOptions & { maxStep?: string }) => {
    const input = { action: "start", repo: await repoFrom(typed, options), maxStep: options.maxStep };
    const placed = await openToolbox(options).json<{ repo: string }>("upgrade_order", input);

    show(placed, options, ({ repo }) => {
      return `Upgrades of ${repo} now merge as they turn green. \`pullwire upgrades stop ${repo}\` ends that.`;
    });
  });

const stop = new AgentCommand("stop")
  .description("end the standing order, whoever left it")
  .addArgument(repoArgument())
  .action(async (typed: string | undefined, options: CommonOptions) => {
    const body = { repo: await repoFrom(typed, options) };
    const stopped = await connectionOf(options).api<OrderStopped>("/api/upgrades/stop", { body });

    show(stopped, options, ({ status, repo }) =>
      status === "stopped" ? `The standing order for ${repo} has ended.` : `${repo} has no standing order.`,
    );
  });

export const upgradesCommand: Command = new Command("upgrades")
  .description("see, start or stop the merging of Dependabot's and Renovate's upgrades")
  .addCommand(list, { isDefault: true })
  .addCommand(start)
  .addCommand(stop);

function describeOrder({ repo, agent, since, maxStep, ended }: UpgradeOrder): string {
  const steps = maxStep ? `, up to ${maxStep} steps` : "";
  if (!ended) return `${repo}: a standing order by ${agent}${steps}, since ${new Date(since).toLocaleString()}.`;

  const cause = ended.by ? `${ended.by} stopped it` : "that agent lost the right to merge";
  return `${repo}: the order by ${agent} ended at ${new Date(ended.at).toLocaleString()}, when ${cause}.`;
}

function rowOf({ repo, number, stage, detail }: ListedUpgrade): string[] {
  return [`${repo}#${number}`, stage, detail];
}

function describeList({ orders, upgrades, total, unavailable = [] }: UpgradeList): string {
  const parts = [
    orders.map(describeOrder).join("\n") || "No order stands. `pullwire upgrades start` leaves one.",
    table(upgrades.map(rowOf)),
    total > upgrades.length && `${total - upgrades.length} more are not listed.`,
    ...unavailable.map((owner) => `The upgrades of ${owner} could not be loaded. Try again.`),
  ];

  return parts.filter(Boolean).join("\n\n");
}
