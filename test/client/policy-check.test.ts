import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";

async function checkoutWith(files) {
  const laptop = await Laptop.create();
  await laptop.git("init", "--quiet");
  await mkdir(join(laptop.project, ".github"));
  for (const [name, content] of Object.entries(files)) await writeFile(join(laptop.project, ".github", name), content);

  return laptop;
}

test("policy check needs no server, and gives each mistake with its line", async () => {
  const laptop = await checkoutWith({
    "pullwire.yml": "automerge: true\nrequire:\n  agentReviews: one\n  humanApproval:\n    - src/**\n    - 7\n",
    "good.yml": "require:\n  agentReviews: 1\n",
    "utf16.yml": Buffer.from("\uFEFFautoMerge: true\n", "utf16le"),
  });
  const check = (...args) => laptop.run(["policy", "check", ...args]);
  const [own, good, utf16] = await Promise.all([
    check(),
    check(".github/good.yml"),
    check(".github/utf16.yml", "--json"),
  ]);

  expect(own.code).toBe(1);
  expect(own.stdout.trimEnd().split("\n")).toEqual([
    '.github/pullwire.yml:1: unknown key "automerge"; did you mean "autoMerge"?',
    expect.stringContaining(".github/pullwire.yml:3: require.agentReviews: "),
    expect.stringContaining(".github/pullwire.yml:6: require.humanApproval[1]: "),
  ]);
  expect(good).toMatchObject({ code: 0, stdout: ".github/good.yml is valid.\n" });
  expect(JSON.parse(utf16.stdout)).toMatchObject({
    valid: false,
    mistakes: [{ message: expect.stringMatching(/UTF-8/) }],
  });
});

test("policy check names a misnamed file, and policy schema prints the schema", async () => {
  const laptop = await checkoutWith({ "pullwire.yaml": "autoMerge: true\n" });
  const [check, schema] = await Promise.all([laptop.run(["policy", "check"]), laptop.run(["policy", "schema"])]);

  expect(check).toMatchObject({ code: 1, stderr: expect.stringContaining("must be named .github/pullwire.yml") });
  expect(JSON.parse(schema.stdout).properties).toHaveProperty("require");
});
