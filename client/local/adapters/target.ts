import { readCheckout } from "../checkout.ts";
import type { Connection, Input, Tool } from "../connection.ts";
import { advising } from "../errors.ts";
import { isRecord } from "../shape.ts";
import type { Adapter, Call } from "./adapter.ts";

const DEFAULTS = { repo: "Default: the checkout's.", pr: "Default: the current branch's." };

/** `repo` defaults to the checkout's remote, and `pr` to the current branch's. */
export const target: Adapter = {
  describe(tool) {
    const { properties = {}, required = [] } = tool.inputSchema;
    const defaulted = Object.entries(DEFAULTS).filter(([key]) => needs(tool, key));
    const described = defaulted.map(([key, note]) => [key, withNote(properties[key], note)]);

    const inputSchema = {
      ...tool.inputSchema,
      properties: { ...properties, ...Object.fromEntries(described) },
      required: required.filter((key) => !Object.hasOwn(DEFAULTS, key)),
    };
    return { ...tool, inputSchema };
  },

  call: async (call, next) => next({ ...call.input, ...(await missingTarget(call)) }),
};

/** The repository that an input names. The server refuses a `repo` that disagrees with `pr`, so either will do. */
export function repoOf({ repo, pr }: Input): string | undefined {
  if (typeof repo === "string") return repo.trim();
  return /([\w-]+\/[\w.-]+)(?:#|\/pulls?\/)\d/i.exec(String(pr))?.[1];
}

/** The repository of the checkout in that directory. */
export async function currentRepo(connection: Connection, directory: string): Promise<string> {
  const { github } = await connection.identity();
  return (await readCheckout(directory, github).catch(advising('Pass repo ("owner/name").'))).repo;
}

/** Names the pull request of the branch that is checked out there. The server finds its number in the same call. */
export async function currentPull(
  connection: Connection,
  directory: string,
  givenRepo?: string,
): Promise<{ repo: string; pr: number | string }> {
  const { github } = await connection.identity();
  const checkout = await readCheckout(directory, github).catch(advising('Pass pr ("owner/name#12").'));
  const { branch } = checkout;
  if (!branch) throw new Error(`No branch is checked out in ${directory}. Pass pr.`);

  const repo = givenRepo?.trim() ?? checkout.repo;
  if (branch.pr && repo.toLowerCase() === checkout.repo.toLowerCase()) return { repo, pr: branch.pr };
  return { repo, pr: `${branch.headRepo}:${branch.name}` };
}

async function missingTarget({ name, input, connection, directory }: Call): Promise<Input> {
  const { repo, pr } = input;
  if (pr !== undefined && (repo !== undefined || !isBare(pr))) return {};

  // A default will need the identity too, so both are asked for in one trip.
  const [tools] = await Promise.all([connection.tools(), connection.identity()]);
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) return {};

  const wants = (key: string): boolean => needs(tool, key) || targetOfAction(name, input) === key;
  if (pr === undefined && wants("pr")) {
    return currentPull(connection, directory, typeof repo === "string" ? repo : undefined);
  }

  const needsRepo = repo === undefined && (pr !== undefined || wants("repo"));
  return needsRepo && tool.inputSchema.properties?.repo ? { repo: await currentRepo(connection, directory) } : {};
}

/** Where a key is optional, leaving it out already means something, such as all repositories. */
function needs({ inputSchema }: Tool, key: string): boolean {
  return inputSchema.required?.includes(key) ?? false;
}

function withNote(property: unknown, note: string): object {
  const schema = isRecord(property) ? property : {};
  return { ...schema, description: [schema.description, note].filter(Boolean).join(". ") };
}

type Target = "repo" | "pr" | undefined;

/** Whether a pull request or an issue is only a number, which means nothing without a repository. */
function isBare(number: unknown): boolean {
  return /^#?\d+$/.test(String(number).trim());
}

/** What a call of a `github_*` tool is about. Their schemas cannot say, since it depends on the action. */
function targetOfAction(name: string, { action, issue, run, job, content }: Input): Target {
  const isOneOf = (...actions: string[]): boolean => actions.includes(String(action));

  switch (name) {
    case "github_issue":
      return issue === undefined || isBare(issue) ? "repo" : undefined;
    case "github_pull":
      return isOneOf("query", "create") ? "repo" : "pr";
    case "github_build":
      if (content !== undefined) return undefined;
      return isOneOf("log", "problems", "tests", "rerun") && run === undefined && job === undefined ? "pr" : "repo";
    case "github_watch":
      if (action !== "start") return undefined;
      return run === undefined ? "pr" : "repo";
    default:
      return undefined;
  }
}
