import { expect, test } from "vitest";
import { checkWorkflow, MAX_SPEC_LENGTH } from "./workflow-spec.ts";

test("a workflow of nothing but brackets is refused unparsed", async () => {
  await expect(checkWorkflow("[".repeat(MAX_SPEC_LENGTH))).rejects.toThrow("too many entries");
});
