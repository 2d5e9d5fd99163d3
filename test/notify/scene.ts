import type { Inbox } from "../../worker/contract.ts";
import { personHeaders } from "../support/browser.ts";
import { send } from "../support/sign-in.ts";
import type { Stack } from "../support/stack.ts";

/** Someone who is signed in to the dashboard. */
export async function signIn(stack: Stack, login: string) {
  const headers = await personHeaders(stack, login);

  return {
    post: (path: string, body: object = {}) => send(stack, `POST ${path}`, headers, body),

    /** What needs them in one repository, once all is at rest. */
    async needs({ repo }: { repo: string }): Promise<Inbox["items"]> {
      await stack.quiet();
      const { items }: Inbox = (await send(stack, "GET /api/inbox", headers)).json;

      return items.filter((item) => item.repo === repo);
    },
  };
}
