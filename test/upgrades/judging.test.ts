import { afterAll, expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { manifestWith } from "../support/upgrade.ts";

const stack = await startStack();
afterAll(() => stack.close());

const agent = await stack.agent("alice");
const by = stack.actor("dependabot[bot]");
const createRepo = (files, upgrades?) => stack.createRepo({ policy: { ciGraceSeconds: 0, upgrades }, files });

async function upgrade(repo, files, input = {}) {
  const pull = await repo.openPull({ by, files });
  await pull.check("test", "success");
  return agent.call("pr_approve_dep_upgrade", { ...pull.ref, autonomy: "auto", ...input });
}

test("one action is upgraded in 40 workflows once the policy allows it, without a request for each", async () => {
  const workflows = (version) => {
    const text = `on: workflow_dispatch\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@${version}\n`;
    return Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`.github/workflows/${index}.yml`, text]));
  };
  const repo = await createRepo(workflows("v4.1.0"));

  expect(await upgrade(repo, workflows("v4.2.0"))).toMatchObject({
    status: "not-eligible",
    reasons: [{ code: "actions-off" }],
    steps: [{ ecosystem: "actions", name: "actions/checkout", from: "v4.1.0", to: "v4.2.0", kind: "minor" }],
  });

  await repo.push({ ".github/pullwire.yml": "ciGraceSeconds: 0\nupgrades:\n  actions: true\n" });
  await stack.clearRequests();
  expect(await upgrade(repo, workflows("v4.2.0"))).toMatchObject({ status: "approved-and-merged" });
  expect((await stack.requests()).filter(({ path }) => path.includes("/contents/"))).toEqual([]);
});

test("the policy widens a lockfile's step for a tool that an unchanged manifest declares, and a call narrows it", async () => {
  const lockfile = (versions) => ({
    "Cargo.lock": Object.entries({ tool: "0.1.0", library: "0.1.0", ...versions })
      .map(([name, version]) => `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = "registry+x"\n`)
      .join(""),
  });
  const repo = await createRepo(
    { "Cargo.toml": '[dependencies]\nlibrary = "*"\n[dev-dependencies]\ntool = "*"\n', ...lockfile({}) },
    { rules: [{ ecosystem: "cargo", development: true, allow: "zero-minor" }] },
  );
  const refused = { status: "not-eligible", reasons: [{ code: "zero-minor" }] };

  expect(await upgrade(repo, lockfile({ library: "0.2.0" }))).toMatchObject(refused);
  expect(await upgrade(repo, lockfile({ tool: "0.2.0" }), { maxStep: "minor" })).toMatchObject(refused);
  expect(await upgrade(repo, lockfile({ tool: "0.2.0" }))).toMatchObject({ status: "approved-and-merged" });
});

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

  const upgradeWith = (versions) =>
    upgrade(repo, {
      "package.json": manifestWith("4.17.21"),
      "package-lock.json": lockfile({ lodash: "4.17.21", ...versions }),
    });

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
