import type { Status } from "../../worker/contract.ts";
import { AgentCommand, openToolbox, prArgument, type RepoOptions, repoOption } from "./options.ts";
import { show, table } from "./output.ts";

export const statusCommand = new AgentCommand("status")
  .description("say whether a pull request is ready, and whose turn it is")
  .addArgument(prArgument())
  .addOption(repoOption())
  .action(async (pr: string | undefined, options: RepoOptions): Promise<void> => {
    show(await openToolbox(options).json<Status>("pr_status", { repo: options.repo, pr }), options, describeStatus);
  });

function describePlace({ position, length, state, problem }: NonNullable<Status["queue"]>): string {
  return `${position} of ${length}, ${state}${problem ? `: ${problem.detail}` : ""}`;
}

function describeStatus(status: Status): string {
  const rows = [
    ["CI", status.ci],
    ["Merge", status.mergeable],
    ...status.blockers.map(({ detail }) => ["Blocker", detail]),
    ...(status.policyError ? [["Policy", status.policyError]] : []),
    ...(status.stale ? [["Stale", `${status.stale} (as of ${status.asOf})`]] : []),
    ...(status.queue ? [["Queue", describePlace(status.queue)]] : []),
    ...(status.stack?.parent ? [["Parent", `#${status.stack.parent}`]] : []),
    ...(status.stack?.children ?? []).map((number) => ["Child", `#${number}`]),
    ["Turn", `${status.turn.people?.join(" or ") || status.turn.who}, since ${status.turn.since}`],
    ["Next", status.next],
  ];

  const ended = status.blockers.find(({ code }) => code === "merged" || code === "closed");
  const state = ended?.code ?? (status.ready ? "ready" : "not ready");
  const heading = `${status.pr} is ${state} at ${status.headSha.slice(0, 7)}`;

  return `${heading}\n${table(ended ? [["Next", status.next]] : rows)}`;
}
