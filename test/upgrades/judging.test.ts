import { afterAll, expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { manifestWith } from "../support/upgrade.ts";

const stack = await startStack();
afterAll(() => stack.close());

const agent = await stack.agent("alice");
const by = stack.actor("dependabot[bot]");
const createRepo = (files) => stack.createRepo({ policy: { ciGraceSeconds: 0 }, files });

test("a lockfile may not move by a major step what only an unchanged manifest declares", async () => {
  const lockfile = (versions) => {
    const locked = Object.entries({ direct: "1.0.0", indirect: "1.0.0", ...versions });
    const dependencies = Object.fromEntries(locked.map(([name, version]) => [name, { version }]));
    return JSON.stringify({ lockfileVersion: 1, dependencies });
  };
  const repo = await createRepo({
    "package.json": manifestWith("4.17.20"),
    "packages/c++/package.json": JSON.stringify({ dependencies: { direct: "*" } }),
    "package-lock.json": lockfile({ lodash: "4.17.20" }),
  });

  const upgradeWith = async (versions) => {
    const files = {
      "package.json": manifestWith("4.17.21"),
      "package-lock.json": lockfile({ lodash: "4.17.21", ...versions }),
    };
    const pull = await repo.openPull({ by, files });
    await pull.check("test", "success");
    return agent.call("pr_approve_dep_upgrade", { ...pull.ref, autonomy: "auto" });
  };

  expect(await upgradeWith({ direct: "2.0.0" })).toMatchObject({
    status: "not-eligible",
    reasons: [{ code: "major" }],
  });
  expect(await upgradeWith({ indirect: "2.0.0" })).toMatchObject({ status: "approved-and-merged" });
});

test("a steward has a bot rebase, and waits for CI, only where the upgrade could then merge", async () => {
  const repo = await createRepo({ "package.json": manifestWith("4.17.20") });
  const open = async (version, ci) => {
    const pull = await repo.openPull({ by, files: { "package.json": manifestWith(version) } });
    await pull.check("test", ci);
    return pull;
  };
  const pulls = [
    await open("4.17.22", "success"),
    await open("5.0.0", "success"),
    await open("6.0.0", "in_progress"),
    await open("4.17.23", "success"),
  ];
  await pulls[3].as(stack.alice).addLabel("hold");
  await repo.push({ "package.json": manifestWith("4.17.21") });
  await stack.quiet();

  const laptop = await Laptop.create(stack, agent.token);
  const { stdout } = await laptop.run(["sweep", "steward", "--repo", repo.name, "--autonomy", "auto", "--json"]);

  const outcomes = pulls.map(async ({ number }) => {
    const comments = await stack.alice.rest(`GET /repos/${repo.name}/issues/${number}/comments`);
    const { state } = JSON.parse(stdout).find(({ pr }) => pr === `${repo.name}#${number}`);
    return [state, comments.some(({ body }) => body.startsWith("@dependabot rebase"))];
  });
  expect(await Promise.all(outcomes)).toEqual([
    ["waiting", true],
    ["needs-person", false],
    ["needs-person", false],
    ["needs-person", false],
  ]);
});
