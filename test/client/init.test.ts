import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parsePolicyFile } from "../../worker/core/policy.ts";
import { Laptop } from "../support/laptop.ts";

const POLICY = ".github/pullwire.yml";
const WORKFLOW = ".github/workflows/pullwire.yml";

async function checkout(files = {}, { subjects = [], branches = [] } = {}) {
  const laptop = await Laptop.create();
  const path = (file) => join(laptop.project, file);
  await laptop.git("init", "--quiet");

  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), text);
  }
  for (const subject of subjects) {
    await laptop.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", subject);
  }
  for (const branch of branches) await laptop.git("update-ref", `refs/remotes/origin/${branch}`, "HEAD");

  return {
    init: (...args) => laptop.run(["init", ...args]),
    has: (file) => existsSync(path(file)),
    read: (file) => readFileSync(path(file), "utf8"),
  };
}

const withAllChoices = (policy) => policy.replace(/^# (?= *[a-z]\w*:)/gm, "");

test("the policy sets what the checkout shows, and each of its choices is valid once it is turned on", async () => {
  const { init, read } = await checkout(
    {
      ".github/workflows/ci.yml": `on: [pull_request]
jobs:
  test: { steps: [{ uses: amannn/action-semantic-pull-request@v6 }, { run: npm test }] }
  title: { name: "Title: #1\\nautoMerge: true", steps: [{ uses: amannn/action-semantic-pull-request@v6 }] }`,
      ".github/workflows/broken.yml": "on: *nothing\n",
      ".github/dependabot.yml": "",
      ".github/CODEOWNERS": "# @nobody\n* @acme/core @bob a@example.com\n/db @Carol\n/src @carol\n",
      "codecov.yml": "",
      "app/[locale]/auth/page.ts": "",
      "db/migrate/1.sql": "",
      "test/auth/page.test.ts": "",
    },
    {
      subjects: ["One (#1)", "Two (#2)", "Fix a typo", "Three (#3)"],
      branches: ["main", "release/2.1", "3.x", "release-2.1.3", "1234", "next-steps"],
    },
  );

  const { code, stdout } = await init();
  expect(code).toBe(0);
  expect(stdout).toContain("pullwire workflow --with");

  const found = {
    mergeMethod: "squash",
    longLivedBranches: ["3.x", "release/2.1"],
    batchIgnoreChecks: ["Title: #1\nautoMerge: true"],
  };
  expect(parsePolicyFile(read(POLICY))).toEqual({ values: found });
  expect(parsePolicyFile(withAllChoices(read(POLICY)))).toEqual({
    values: {
      ...found,
      autoMerge: true,
      reviewers: ["carol", "bob"],
      require: { agentReviews: 1, humanApproval: ["/app/?locale?/auth/**", "/db/migrate/**"] },
      ignoreChecks: ["codecov/patch", "codecov/project"],
      upgrades: { actions: true },
      gateCheck: true,
    },
  });
});

test("a repository with no commits and no CI keeps every default, and is told what that means", async () => {
  const { init, read } = await checkout({
    ".github/workflows/release.yml": "on: { push: { tags: [v*] } }\njobs: { a: {} }",
  });

  expect((await init()).stdout).toContain("No CI for pull requests");
  expect(parsePolicyFile(read(POLICY))).toEqual({ values: {} });
  expect(parsePolicyFile(withAllChoices(read(POLICY)))).toMatchObject({ values: { allowNoChecks: true } });
});

test("with the workflow it writes both files or neither", async () => {
  const subjects = [1, 2, 3].map((number) => `Merge pull request #${number} from bob/fix`);
  const { init, read, has } = await checkout({}, { subjects });

  expect(await init("--workflow", "codex")).toMatchObject({ code: 1, stderr: expect.stringContaining("--url") });
  expect(has(".github")).toBe(false);

  const { stdout } = await init("--workflow", "codex", "--url", "pullwire.example.com", "--json");
  expect(JSON.parse(stdout).secrets).toContainEqual(expect.objectContaining({ name: "OPENAI_API_KEY" }));
  expect(read(WORKFLOW)).toContain("--with codex");
  expect(read(POLICY)).toContain("$schema=https://pullwire.example.com/policy.schema.json");
  expect(parsePolicyFile(withAllChoices(read(POLICY)))).toMatchObject({
    values: { mergeMethod: "merge", jobs: { workflow: "pullwire.yml" }, gateCheck: true },
  });
});

test("a policy that exists is replaced only when forced", async () => {
  const { init, read } = await checkout({ [POLICY]: "holdLabels: [wait]\n" });

  const [refused, printed] = await Promise.all([init(), init("--print")]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  expect(read(POLICY)).toBe("holdLabels: [wait]\n");

  await init("--force", "--no-workflow");
  expect(read(POLICY)).toBe(printed.stdout);
});
