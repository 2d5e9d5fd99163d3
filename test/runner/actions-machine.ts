import { execFile } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { parse } from "yaml";
import { z } from "zod";
import { Laptop } from "../support/laptop.ts";
import type { Stack } from "../support/stack.ts";

const Values = z.record(z.string(), z.coerce.string()).default({});

/** Strict, so that the workflow cannot come to rest on a key that is not played here. */
const Step = z.strictObject({
  name: z.string().optional(),
  "timeout-minutes": z.number().optional(),
  uses: z.string().optional(),
  with: Values,
  run: z.string().optional(),
  env: Values,
});
const Workflow = z.object({
  on: z.object({ workflow_dispatch: z.object({ inputs: z.record(z.string(), z.unknown()) }) }),
  env: Values,
  jobs: z.object({ agent: z.object({ steps: z.array(Step) }) }),
});

export interface Run {
  repo: string;
  /** The workflow file's text. */
  workflow: string;
  inputs: Record<string, string>;
  secrets: Record<string, string>;
  /** What `github.token` gives. */
  token: string;
}

/** Runs a workflow's steps on an empty machine, and gives their output. Only the two actions are stand-ins. */
export async function runWorkflow(stack: Stack, { repo, workflow, inputs, secrets, token }: Run): Promise<string> {
  const { on, env, jobs } = Workflow.parse(parse(workflow));
  const unknown = Object.keys(inputs).filter((name) => !(name in on.workflow_dispatch.inputs));
  if (unknown.length > 0) throw new Error(`The workflow does not declare ${unknown.join(", ")}.`);

  const fill = (text: string): string => evaluate(text, { inputs, secrets, github: { token } });
  const fillAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]));

  const machine = await Laptop.create(stack);
  const RUNNER_TEMP = join(machine.home, "temp");
  const GITHUB_PATH = join(RUNNER_TEMP, "path");
  await mkdir(RUNNER_TEMP);
  await writeFile(GITHUB_PATH, "");

  let output = "";
  for (const step of jobs.agent.steps) {
    if (step.uses?.startsWith("actions/checkout@")) {
      const login = Buffer.from(`x-access-token:${fill(step.with.token ?? token)}`).toString("base64");
      const header = `http.${stack.sandbox.url}/.extraheader=AUTHORIZATION: basic ${login}`;
      await machine.git("clone", "--quiet", "--config", header, `${stack.sandbox.url}/${repo}`, ".");
    } else if (step.run) {
      const added = (await readFile(GITHUB_PATH, "utf8")).split("\n").filter(Boolean);
      const PATH = [...added, machine.env.PATH].join(delimiter);
      const all = { ...machine.env, PATH, RUNNER_TEMP, GITHUB_PATH, ...fillAll(env), ...fillAll(step.env) };

      const ran = await promisify(execFile)("bash", ["-e", "-c", fill(step.run)], { cwd: machine.project, env: all });
      output += ran.stdout + ran.stderr;
    } else if (!step.uses?.startsWith("actions/setup-node@")) {
      throw new Error(`${step.uses} is not played here.`);
    }
  }

  return output;
}

/** Fills in each expression with GitHub's own evaluator. */
function evaluate(text: string, contexts: Record<string, Record<string, string>>): string {
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);

  return text.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => {
    const parsed = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), []).parse();
    return new Evaluator(parsed, values).evaluate().coerceString();
  });
}
