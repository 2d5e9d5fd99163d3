import { expect, test } from "vitest";
import { inMemory } from "../../../test/support/in-memory.ts";
import { defaultPolicy } from "../../core/policy.ts";
import { schema } from "./schema.ts";

test("the last valid policy outlasts the settings that were cached with it, and takes the defaults of new keys", () => {
  const cached = { at: 1, value: { policy: { readyLabel: "ready" }, policyError: "line 1", defaultBranch: "main" } };
  const context = inMemory(new Map([["settings/settings", { version: 0, json: JSON.stringify(cached) }]]));

  expect(schema.settings(context).last("settings")).toBeUndefined();
  expect(schema.lastValidPolicy(context).get()).toEqual({
    policy: { ...defaultPolicy, readyLabel: "ready" },
    policyError: "line 1",
  });
});
