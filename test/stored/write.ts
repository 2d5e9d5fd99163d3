// Writes a fixture of this version's stored data: `scripts/run test/stored/write.ts NAME`.
// Add one whenever a migration is added. Never rewrite a released one: it stands for what users have.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { blocker, Scene } from "../review/scene.ts";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { WORK_IN_FLIGHT } from "./work-in-flight.ts";

const [name] = process.argv.slice(2);
if (!name) throw new Error("Name the fixture, such as 0.2.0.");

const stack = await startStack();
const inFlight: Record<string, unknown> = {};
for (const [kind, { leave }] of Object.entries(WORK_IN_FLIGHT)) inFlight[kind] = await leave(stack);

const scene = await Scene.open(stack, { policy: { ciGraceSeconds: 0, debounceMinutes: 0 } });
const { pull, author } = scene;
const [reviewer, claimant] = [
  await stack.agent("bob", { name: "reviewer" }),
  await stack.agent("carol", { name: "claimant" }),
];

await scene.call(author, "pr_monitor", { action: "start" });
await pull.as(stack.carol).comment("Why?");
await scene.answerFeedback();
await scene.request(["bob"]);
await scene.review(reviewer, "request-changes", [blocker("nan")]);
await scene.call(claimant, "review_claim");

const trivial = await stack.alice.openPull({ repo: pull.repo, files: { "docs/guide.md": "Hello\n" } });
await trivial.check("test", "success");
await author.call("pr_expedite", { ...trivial.ref, autonomy: "auto" });

const everything = await stack.agent("alice", { name: "everything", toolsets: "all" });
const { launchId } = await everything.call("open_code_diff", { ...pull.ref, comments: [{ body: "A saved note" }] });
await everything.call("github_watch", {
  action: "start",
  repo: pull.repo,
  run: stack.sandbox.startRun({ repo: pull.repo, sha: "main", workflow: "CI" }),
});

const { cookie, origin } = await personHeaders(stack, "alice");
const freeze = JSON.stringify({ target: pull.repo, reason: "A release" });
await fetch(`${stack.url}/api/freeze`, {
  method: "POST",
  headers: { cookie, origin, "content-type": "application/json" },
  body: freeze,
});
await stack.advance(0);

const tokens = { author: author.token, reviewer: reviewer.token, everything: everything.token };
const { events } = await author.call("pr_wait", { cursor: 0 });
const known = { at: stack.now(), ref: pull.ref, tokens, launchId, events, inFlight };

await stack.save(join(import.meta.dirname, `${name}.tar.gz`));
writeFileSync(join(import.meta.dirname, `${name}.json`), `${JSON.stringify(known, null, 2)}\n`);
await stack.close();
