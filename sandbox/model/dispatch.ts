import { parse } from "yaml";
import { z } from "zod";
import { Refusal } from "../errors.ts";
import { textAt } from "../git/trees.ts";
import type { Workflow, WorkflowRun } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { startRun } from "./actions.ts";

type Inputs = Record<string, unknown>;
type Dispatch = { ref: string; inputs: Inputs; actor: string };

const declaration = z.object({ required: z.boolean().optional(), default: z.unknown().optional() }).nullable();
const trigger = z.object({ inputs: z.record(z.string(), declaration).nullish() }).nullable();
const named = z.union([z.string().transform((name) => [name]), z.array(z.string())]);

const dispatchable = z.object({
  on: z.union([
    named.refine((names) => names.includes("workflow_dispatch")).transform(() => null),
    z.object({ workflow_dispatch: trigger }).transform((on) => on.workflow_dispatch),
  ]),
});

/** The given inputs, with the defaults of the others. */
function completed(given: Inputs, declared: Record<string, z.infer<typeof declaration>>): Inputs {
  const unexpected = Object.keys(given).filter((name) => !Object.hasOwn(declared, name));
  if (unexpected.length > 0) throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);

  const inputs = Object.entries(declared).map(([name, input]) => {
    const value = given[name] ?? input?.default ?? "";
    if (input?.required && value === "") throw new Refusal(422, `Required input '${name}' not provided`);
    return [name, value];
  });
  return Object.fromEntries(inputs);
}

export function dispatchWorkflow(world: World, workflow: Workflow, { ref, inputs, actor }: Dispatch): WorkflowRun {
  const git = world.git(workflow.repoId);
  const sha = git.resolve(ref);
  if (!sha) throw new Refusal(422, `No ref found for: ${ref}`);

  const file = dispatchable.safeParse(parse(textAt(git, sha, workflow.path) ?? "")).data;
  if (!file) throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");

  const branch = ref.replace("refs/heads/", "");
  const details = {
    inputs: completed(inputs, file.on?.inputs ?? {}),
    ref: `refs/heads/${branch}`,
    workflow: workflow.path,
  };

  emit(world, "workflow_dispatch", { repo: world.repoOf(workflow), sender: actor }, () => details);
  return startRun(world, workflow, { sha, branch, event: "workflow_dispatch", actor });
}
