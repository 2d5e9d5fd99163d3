import { afterAll, expect, test } from "vitest";
import { personHeaders } from "./support/browser.ts";
import { startStack } from "./support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

test("a person mints a token", async () => {
  const headers = await personHeaders(stack, "alice");
  const made = await fetch(`${stack.url}/api/tokens`, {
    method: "POST",
    headers,
    body: JSON.stringify({ name: "one", repos: ["acme/widgets"] }),
  });
  const { token } = await made.json();
  const me = await fetch(`${stack.url}/api/me`, { headers: { authorization: `Bearer ${token}` } });
  expect(await me.json()).toMatchObject({ agent: "alice/one", scopes: ["read", "write"], repos: ["acme/widgets"] });

  const { agents } = await (await fetch(`${stack.url}/api/tokens`, { headers })).json();
  expect(agents).toMatchObject([{ name: "one", connected: false }]);
});
