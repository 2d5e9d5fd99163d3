import { afterAll, afterEach, expect, test } from "vitest";
import { bearer, send } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

test("freezing an owner whose repositories were never listed says that GitHub cannot be asked", async () => {
  const agent = await stack.agent("alice");
  await stack.faults({ failRequests: 1 });

  const freeze = await send(stack, "POST /api/freeze", bearer(agent), { target: "acme", reason: "release" });

  expect(freeze).toMatchObject({ status: 502, json: { error: expect.stringContaining("GitHub") } });
  expect((await send(stack, "GET /api/tokens", bearer(agent))).status).toBe(200);
});
