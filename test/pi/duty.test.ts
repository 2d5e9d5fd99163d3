import { afterAll, afterEach, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { signedInHome } from "./connected.ts";
import { callPrompt, HOLD_PROMPT } from "./model.ts";

const stack = await startStack();
const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0 } });
const requester = await stack.agent("carol");
const home = await signedInHome(stack, "bob", repo.name);
const [first, second] = await Promise.all([home.start(), home.start()]);

async function requested() {
  const pull = await repo.openPull({ files: { [`${crypto.randomUUID()}.js`]: "1\n" } });
  await requester.call("review_create", { ...pull.ref, reviewers: ["bob"] });
  return pull;
}

async function decline(launchId: string) {
  const headers = await personHeaders(stack, "bob");
  const response = await fetch(`${stack.url}/api/confirmations/${launchId}/decline`, { method: "POST", headers });
  expect(response.status).toBe(200);
}

const about = ({ number }: { number: number }, news: string) => new RegExp(`#${number}\\b.*${news}`);

afterEach(async () => {
  await Promise.all([first.request("new_session"), second.request("new_session")]);
});

afterAll(async () => {
  await home.close();
  await stack.close();
  expect([...first.errors, ...second.errors]).toEqual([]);
});

test("a review request wakes the conversation that last went on duty", async () => {
  await first.type("/pullwire duty on");
  expect(first.status).toContain("on duty");
  await first.message(about(await requested(), "for a review"));

  await second.type("/pullwire duty on");
  const pull = await requested();
  await second.message(about(pull, "for a review"));
  await expect.poll(() => first.status).not.toContain("on duty");
  expect(first.heard(about(pull, ""))).toEqual([]);

  await second.type("/pullwire duty off");
  const unheard = await requested();
  await stack.settle();
  await second.type("/pullwire duty on");
  await second.message(about(await requested(), "for a review"));
  expect([...first.heard(about(unheard, "")), ...second.heard(about(unheard, ""))]).toEqual([]);
});

test("news of a claim goes to the conversation that made it, and to duty if none here did", async () => {
  const [claimed, claimedElsewhere] = [await requested(), await requested()];
  await first.call("review_claim", claimed.ref);
  await home.print(callPrompt("review_claim", claimedElsewhere.ref), { args: ["--no-session"] });
  await second.type("/pullwire duty on");

  await claimed.push({ "b.js": "2\n" });
  await first.message(about(claimed, "head has moved"));

  await claimedElsewhere.push({ "c.js": "2\n" });
  await second.message(about(claimedElsewhere, "head has moved"));
  expect(second.heard(about(claimed, "head has moved"))).toEqual([]);
});

test("a sweep hands the agent what needs a model, and only tells the person when nothing does", async () => {
  const pull = await requested();
  await stack.settle();

  await first.type(`/pullwire sweep reviewer ${repo.name}`);
  const list = await first.message(/reviewer sweep/);
  expect(list).toMatch(new RegExp(`Needs an agent.*${repo.name}#${pull.number}`, "s"));
  await home.model.turns.take((turn) => turn.last === list);

  await first.type("/pullwire sweep steward");
  await first.notice(/No pull request needs anything/);
  await first.type("/pullwire sweep");
  await first.notice(/requester\|reviewer\|steward/);
});

test("a person's answer wakes the conversation that asked, unless the model has waited for it", async () => {
  const pull = await repo.openPull({ files: { "a.txt": "1\n" } });
  const review = { ...pull.ref, commitId: pull.headSha, verdict: "comment" };
  const launch = async (body: string) =>
    JSON.parse((await first.call("submit_pr_review", { ...review, body })).text).launchId;
  await first.call("pullwire_tools", { toolsets: ["human"] });

  const awaited = await launch("First");
  await first.type(HOLD_PROMPT);
  (await home.model.held.take()).call("pr_wait", { launchId: awaited });
  await decline(awaited);
  await home.model.turns.take(({ last }) => last.includes("declined"));

  const unattended = await launch("Second");
  await decline(unattended);

  await first.message(new RegExp(`${unattended} has a result`));
  expect(first.heard(new RegExp(awaited))).toEqual([]);
});
