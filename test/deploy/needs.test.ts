import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EVENTS, ORGANIZATION_EVENTS, PERMISSIONS } from "../../client/cli/deploy/manifest.ts";
import { packageRoot } from "../../client/cli/package.ts";
import { sandboxBindings } from "../../client/cli/serve/sandbox.ts";
import { startSandbox } from "../../sandbox/index.ts";
import needs from "../../worker/doctor/rules/needs.json" with { type: "json" };
import { PULL_EVENTS } from "../../worker/github/deliveries.ts";
import { readApp } from "../../worker/github/doctor.ts";

const ACCESS_EVENTS = ["member", "membership", "organization", "team"];

test("the App subscribes to the events that the Worker takes, and to no other", () => {
  expect(EVENTS).toEqual([...PULL_EVENTS, ...ACCESS_EVENTS].toSorted());
});

test("GitHub's description of each event agrees on its permission, and on who can send it", () => {
  const { webhooks } = createRequire(import.meta.url)("@octokit/openapi-webhooks/generated/api.github.com.json");
  const described = Object.values(webhooks).map(({ post }) => post);

  for (const { title, events } of needs.permissions) {
    for (const event of events) {
      const found = described.find(({ operationId }) => operationId.split("/")[0] === event.replaceAll("_", "-"));
      const fromRepository = found["x-github"]["supported-webhook-types"].includes("repository");

      expect(found.summary, event).toContain(`access for the "${title}"`);
      expect(fromRepository, event).toBe(!ORGANIZATION_EVENTS.includes(event));
    }
  }
});

test("the sandbox's App, on which every test runs, has just what a deployment's has", async () => {
  const stateDir = await mkdtemp(join(tmpdir(), "pullwire-needs-"));
  const sandbox = await startSandbox({ port: 0, stateDir });
  onTestFinished(() => sandbox.close().then(() => rm(stateDir, { recursive: true })));

  const { permissions, events } = await readApp(sandboxBindings(sandbox));
  expect(permissions).toEqual(PERMISSIONS);
  expect(events.toSorted()).toEqual(EVENTS);
});

test("the manual's table says the same", async () => {
  const manual = await readFile(join(packageRoot, "docs", "deploying.md"), "utf8");
  const rows = [...manual.matchAll(/^\| (.+?) +\| (read|write) +\|(.*?)\|/gm)];

  expect(rows.map(([, title, level, events]) => ({ title, level, events: events.match(/\w+/g) ?? [] }))).toEqual(
    needs.permissions.map(({ title, level, events }) => ({ title, level, events })),
  );
});
