export interface SpecError {
  line?: number;
  column?: number;
  message: string;
}

/** Checks a workflow file with GitHub's own parser, which is large, and so is loaded only here. */
export async function checkWorkflow(content: string): Promise<SpecError[]> {
  const { convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow } = await import("@actions/workflow-parser");

  const { context, value } = parseWorkflow({ name: "workflow.yml", content }, new NoOperationTraceWriter());

  // Only the conversion finds what is wrong between the parts, such as a job that needs one that is not there.
  if (value) await convertWorkflowTemplate(context, value);

  const errors = context.errors.getErrors().map(({ range, rawMessage }) => ({ ...range?.start, message: rawMessage }));
  return errors.length > 0 || value ? errors : [{ message: "The file holds no workflow." }];
}
