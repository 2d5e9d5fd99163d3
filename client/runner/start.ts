import type { ToolKind } from "@agentclientprotocol/sdk/unstable";
import type { JobKind } from "../../worker/contract.ts";
import type { Connection } from "../local/connection.ts";
import type { AgentProgram } from "./agents.ts";
import { Clone } from "./clone.ts";
import { Display } from "./display.ts";
import { Folders } from "./folders.ts";
import { Runner } from "./runner.ts";

export interface RunOptions {
  only?: JobKind;
  parallel: number;
  silence: number;
  forks?: boolean;
  outsiders?: boolean;
  adopt?: boolean;
  allow?: ToolKind[];
  env?: string[];
  once?: boolean;
  job?: string;
  verbose?: boolean;
  json?: boolean;
}

/** `pullwire run`, in the working directory's checkout. */
export async function startRunner(
  connection: Connection,
  program: AgentProgram,
  options: RunOptions,
  interrupt: AbortSignal,
): Promise<void> {
  const { only, parallel, silence, forks, outsiders, adopt, allow = [], env: passed = [] } = options;

  const [identity, listed] = await Promise.all([connection.identity(), connection.tools()]);
  if (!identity.scopes.includes("write")) {
    throw new Error(
      `${identity.agent} lacks the write scope, which jobs need. Grant it with Edit at ${connection.settings.url}/agents.`,
    );
  }

  const clone = await Clone.open(process.cwd(), identity.github);
  const folders = await Folders.open(connection.settings.url, identity.agent, clone.repo, program.command);

  const tools = listed.map(({ name }) => name);
  const shared = { connection, identity, tools, clone, program, folders, display: new Display(options) };
  const wishes = { kinds: only && [only], slots: parallel, forks, outsiders, adopt };
  const runner = new Runner({ ...shared, allow, passed, silenceMs: silence * 1000 }, wishes, interrupt);

  try {
    if (options.once) return await runOnce(runner, options.job);

    const jobs = `${only ?? "review and fix"} jobs in ${clone.repo}, ${parallel} at once`;
    await runner.serve(() => console.error(`${identity.agent} gives ${program.name} ${jobs}. Ctrl-C stops it.`));
  } finally {
    folders.close();
  }
}

async function runOnce(runner: Runner, id?: string): Promise<void> {
  const outcome = await runner.once(id);

  if (!outcome) console.error("There is no job to take.");
  else if (["failed", "timed-out", "lost"].includes(outcome)) throw new Error("The job is not done.");
}
