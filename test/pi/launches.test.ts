import { afterAll, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { signedInHome } from "./connected.ts";
import { HOLD_PROMPT } from "./model.ts";

const stack = await startStack();
const repo = await stack.createRepo();
const pull = await repo.openPull({ files: { "a.txt": "1\n" } });
const home = await signedInHome(stack, "bob", repo.name);
const pi = await home.start();

afterAll(async () => {
  await home.close();
  await stack.close();
  expect(pi.errors).toEqual([]);
});

const review = (body: string) => ({ ...pull.ref, commitId: pull.headSha, verdict: "comment", body });
const launch = async (body: string) => JSON.parse((await pi.call("submit_pr_review", review(body))).text).launchId;

async function decline(launchId: string) {
  const headers = await personHeaders(stack, "bob");
  const response = await fetch(`${stack.url}/api/confirmations/${launchId}/decline`, { method: "POST", headers });
  expect(response.status).toBe(200);
}

test("a person's answer wakes the conversation that asked, unless the model has waited for it", async () => {
  await pi.call("pullwire_tools", { toolsets: ["human"] });

  const awaited = await launch("First");
  await pi.type(HOLD_PROMPT);
  (await home.model.held.take()).call("pr_wait", { launchId: awaited });
  await decline(awaited);
  await home.model.turns.take(({ last }) => last.includes("declined"));

  const unattended = await launch("Second");
  await decline(unattended);

  await pi.message(new RegExp(`${unattended} has a result`));
  expect(pi.heard(new RegExp(awaited))).toEqual([]);
});
