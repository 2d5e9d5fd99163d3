// biome-ignore-all lint/suspicious/noTemplateCurlyInString: GitHub fills in its expressions.
import { Document, isMap, parseDocument } from "yaml";
import { shellLine } from "../cli/hosts/set-up.ts";
import { type AgentName, KNOWN_AGENTS } from "./agents.ts";

export const WORKFLOW_FILE = "pullwire.yml";
const TOKEN_SECRET = "PULLWIRE_TOKEN";
const PUSH_SECRET = "PULLWIRE_PUSH_TOKEN";

export interface WorkflowOptions {
  url: string;
  with?: AgentName;
  acp?: string;
  adopt?: boolean;
  allow?: string[];
  env?: string[];
  /** The logins that have a token of their own among the secrets. */
  login?: string[];
}

/** The secrets that the workflow reads, and what to put in each. */
export function secretsOf(options: WorkflowOptions): { name: string; value: string }[] {
  const token = "what `pullwire token create actions --repo <owner/name>` prints";

  return [
    { name: TOKEN_SECRET, value: token },
    ...(options.login ?? []).map((login) => ({ name: tokenSecretOf(login), value: `the same, run by ${login}` })),
    { name: PUSH_SECRET, value: "for fixes: a GitHub token that may write this repository's contents" },
    ...agentSecrets(options).map((name) => ({ name, value: "for the agent" })),
  ];
}

function tokenSecretOf(login: string): string {
  return `${TOKEN_SECRET}_${login.toUpperCase().replaceAll("-", "_")}`;
}

/** The secrets that the agent gets, under their own names. */
function agentSecrets({ with: agent, env }: WorkflowOptions): string[] {
  return [...new Set([...(agent ? [KNOWN_AGENTS[agent].key] : []), ...(env ?? [])])];
}

/** The GitHub Actions workflow that runs one job. Its inputs reach the shell only as variables. */
export function workflowText(options: WorkflowOptions): string {
  const input = (description: string, required: boolean): object => ({ description, required, type: "string" });

  const workflow = new Document({
    name: "Pullwire",
    "run-name": "Pullwire ${{ inputs.kind }} ${{ inputs.job }}",
    on: {
      workflow_dispatch: {
        inputs: {
          job: input("The job's id", true),
          kind: input("review or fix", true),
          login: input("The login that the job is for", false),
        },
      },
    },
    permissions: { contents: "read" },
    env: { PULLWIRE_URL: options.url },
    jobs: { agent: { "runs-on": "ubuntu-latest", steps: stepsOf(options) } },
  });

  workflow.commentBefore = [
    " Pullwire starts this workflow for a review or a fix that no runner took.",
    ` A push with the workflow's own token would start no CI, so a fix pushes with ${PUSH_SECRET}.`,
  ].join("\n");
  return workflow.toString({ lineWidth: 0 });
}

function stepsOf(options: WorkflowOptions): object[] {
  const packages = options.with ? KNOWN_AGENTS[options.with].packages : [];

  // A computed name would make GitHub send every secret to the machine.
  const tokens = (options.login ?? []).map((login) => `inputs.login == '${login}' && secrets.${tokenSecretOf(login)}`);

  return [
    {
      uses: "actions/checkout@v5",
      with: { "fetch-depth": 0, token: `\${{ inputs.kind == 'fix' && secrets.${PUSH_SECRET} || github.token }}` },
    },
    { uses: "actions/setup-node@v5", with: { "node-version": 24, "package-manager-cache": false } },
    {
      name: "Install Pullwire and the agent",
      // The next step needs no limit: the runner keeps to the policy's.
      "timeout-minutes": 10,
      run: [
        'cd "$RUNNER_TEMP"',
        'curl --fail --silent --show-error --retry 3 --output pullwire.tgz "$PULLWIRE_URL/pullwire.tgz"',
        shellLine(["npm", "install", "--global", "--prefix", "tools", "./pullwire.tgz", ...packages]),
        'echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"',
        "",
      ].join("\n"),
    },
    {
      name: "Do the job",
      env: {
        JOB: "${{ inputs.job }}",
        KIND: "${{ inputs.kind }}",
        PULLWIRE_TOKEN: `\${{ ${[...tokens, `secrets.${TOKEN_SECRET}`].join(" || ")} }}`,
        ...Object.fromEntries(agentSecrets(options).map((name) => [name, `\${{ secrets.${name} }}`])),
      },
      // With `exec`, a cancelled run's signal reaches the runner, which hands the job back.
      run: `exec pullwire run --once --job "$JOB" --only "$KIND" --verbose ${shellLine(agentArguments(options))}`,
    },
  ];
}

function agentArguments({ with: agent, acp = "", adopt, allow = [], env = [] }: WorkflowOptions): string[] {
  return [
    ...(agent ? ["--with", agent] : ["--acp", acp]),
    ...(adopt ? ["--adopt"] : []),
    ...(allow.length > 0 ? ["--allow", allow.join(",")] : []),
    ...env.flatMap((name) => ["--env", name]),
  ];
}

/** A policy file's text, with the workflow named in it. Its comments and other keys stay. */
export function namingWorkflow(policy: string): string {
  const document: Document = parseDocument(policy);
  const [error] = document.errors;
  if (error) throw new Error(error.message.split(":\n")[0]);
  if (document.getIn(["jobs", "workflow"]) === WORKFLOW_FILE) return policy;

  const jobs = document.get("jobs");
  if (isMap(jobs)) jobs.set("workflow", WORKFLOW_FILE);
  else if (jobs) throw new Error("jobs must hold keys and values");
  else document.set("jobs", document.createNode({ workflow: WORKFLOW_FILE }));

  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
