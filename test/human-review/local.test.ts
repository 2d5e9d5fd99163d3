import { existsSync } from "node:fs";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { signedInHome } from "../pi/connected.ts";
import { personHeaders } from "../support/browser.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const headers = await personHeaders(stack, "alice");
const repo = await stack.createRepo({
  files: { ".gitignore": ".env\n", "src/a b.txt": "one\n", "größe.txt": "eins\r\nzwei\r\n", "old.txt": "same\n" },
});
const pull = await repo.openPull({ files: { "src/pushed.txt": "pushed\n" } });

const api = async (path, body?) =>
  (
    await fetch(`${stack.url}/api/launches/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    })
  ).json();

async function answer(launchId, body) {
  await api(`${launchId}/draft`, { edits: [{ entry: { type: "note", id: "n", kind: "COMMENT", body } }] });
  await api(`${launchId}/finish`, { how: "sent", revision: 1 });
}

async function scene() {
  const laptop = await Laptop.create(stack, (await stack.agent("alice")).token);
  await laptop.checkOut(pull);

  async function write(path, text) {
    await mkdir(dirname(join(laptop.project, path)), { recursive: true });
    await writeFile(join(laptop.project, path), text, { mode: 0o755 });
  }
  async function open(...args) {
    const { stdout, stderr } = await laptop.run([...args, "--detach", "--json"]);
    expect(stderr).toBe("");

    const { launchId } = JSON.parse(stdout);
    const content = await api(`${launchId}/content`);
    return { launchId, ...content, paths: content.files.map(({ path }) => path) };
  }

  return { laptop, write, open };
}

test("the working tree is uploaded with its untracked files, whatever git's settings, and nothing that is ignored", async () => {
  const { laptop, write, open } = await scene();
  for (const setting of ["diff.noprefix=true", "color.ui=always", "diff.renames=false"])
    await laptop.git("config", ...setting.split("="));
  await write("src/a b.txt", "two");
  await write("größe.txt", "eins\r\ndrei\r\n");
  await write("new/日本.bin", Buffer.from([0, 1, 2]));
  await write(".env", "TOKEN=hidden\n");
  await symlink(".env", join(laptop.project, "link"));
  await laptop.git("mv", "old.txt", "new name.txt");

  expect((await open("diff")).files).toEqual([
    { path: "new/日本.bin", status: "added", binary: true, lines: [] },
    {
      path: "src/a b.txt",
      status: "modified",
      lines: [
        [1, 0, "one"],
        [0, 1, "two", true],
      ],
    },
    {
      path: "größe.txt",
      status: "modified",
      lines: [
        [1, 1, "eins\r"],
        [2, 0, "zwei\r"],
        [0, 2, "drei\r"],
      ],
    },
    { path: "link", status: "added", lines: [[0, 1, ".env", true]] },
    { path: "new name.txt", oldPath: "old.txt", status: "renamed", lines: [] },
  ]);
});

test("a range leaves the working tree out, and a pull request is read by the server", async () => {
  const { write, open } = await scene();
  await write("draft.txt", "draft\n");

  expect((await open("diff", "origin/main..HEAD")).paths).toEqual(["src/pushed.txt"]);
  expect((await open("story", "origin/main...HEAD")).steps).toHaveLength(1);
  expect((await open("diff", "origin/main")).paths).toEqual(["src/pushed.txt", "draft.txt"]);
  for (const name of ["pr", String(pull.number)]) expect((await open("diff", name)).headSha).toBe(pull.headSha);
});

test("code shows files and folders, without what git ignores or what is outside the checkout", async () => {
  const { laptop, write, open } = await scene();
  await write("src/.env", "TOKEN=hidden\n");
  await write("../outside.txt", "outside\n");

  expect(await open("code", "./old.txt", "src", "--range", "1")).toMatchObject({
    paths: ["src/a b.txt", "src/pushed.txt", "old.txt"],
    focus: { path: "old.txt", start: 1 },
  });
  expect(await laptop.run(["code", "../outside.txt"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is outside"),
  });
});

test("what cannot be shown gets a message that says why", async () => {
  const { laptop, write } = await scene();

  expect(await laptop.run(["diff"])).toMatchObject({ code: 0, stdout: "There is no change to show.\n" });
  expect((await laptop.run(["diff", "nope..HEAD"])).stderr).toContain('git does not know "nope..HEAD"');
  expect((await laptop.run(["diff", "--", "--stat"])).stderr).toContain("Cannot review");
  expect(await laptop.run(["diff", "--result-file", "missing/result.json"])).toMatchObject({ code: 2 });

  await write("huge.txt", "x".repeat(11_000_000));
  expect(await laptop.run(["diff"])).toMatchObject({ code: 1, stderr: expect.stringContaining("over 10 MB") });
});

test("the command waits for the person, and wait gives the same notes later", async () => {
  const { laptop, write } = await scene();
  await write("draft.txt", "draft\n");

  const running = laptop.start(["diff"]);
  await expect.poll(() => running.stderr).toContain("pullwire wait");
  const [launchId] = /review_[\w-]+/.exec(running.stderr) ?? [];
  await answer(launchId, "Finish the draft.");

  expect(await running.exited).toBe(0);
  expect(running.stdout).toContain("Finish the draft.");
  expect((await laptop.run(["wait", launchId])).stdout).toBe(running.stdout);
});

test("a detached command still writes its result file", async () => {
  const { laptop, write, open } = await scene();
  const resultFile = join(laptop.home, "result.json");
  await write("draft.txt", "draft\n");

  await answer((await open("diff", "--result-file", resultFile)).launchId, "Later.");
  await expect.poll(() => existsSync(resultFile)).toBe(true);
  expect(JSON.parse(await readFile(resultFile, "utf8"))).toMatchObject({
    status: "notes",
    notes: [{ body: "Later." }],
  });
});

test.runIf(process.platform === "linux")(
  "where there is a browser, a tool call opens it and waits for the notes",
  async () => {
    const { laptop, write } = await scene();
    const opened = join(laptop.home, "opened");
    await write("../browser", `#!/bin/sh\necho "$1" > "${opened}.part" && mv "${opened}.part" "${opened}"\n`);
    await write("draft.txt", "draft\n");

    const input = JSON.stringify({ workspace: "src", comments: [{ path: "gone.txt", body: "?" }] });
    const running = laptop.run(["tool", "open_code_diff", "--input", input], { BROWSER: join(laptop.home, "browser") });
    await expect.poll(() => existsSync(opened)).toBe(true);
    await answer((await readFile(opened, "utf8")).trim().split("/").at(-1), "Seen it.");

    expect(JSON.parse((await running).stdout)).toMatchObject({
      notes: [{ body: "Seen it." }],
      unmatched: [expect.any(String)],
    });
  },
);

test("the person's answer wakes Pi with the id alone, and pr_wait gives the notes", async () => {
  const home = await signedInHome(stack, "alice", repo.name);
  onTestFinished(() => home.close());
  await writeFile(join(home.project, "first.txt"), "No commit yet\n");

  const pi = await home.start();
  await pi.call("pullwire_tools", { toolsets: ["human"] });
  const [launchId] = /review_[\w-]+/.exec(JSON.stringify(await pi.call("open_code_diff", {}))) ?? [];
  await answer(launchId, "Commit it.");

  const woken = await pi.message(new RegExp(`${launchId} has a result`));
  await home.model.turns.take((turn) => turn.last === woken);
  expect(woken).not.toContain("Commit it.");
  expect(JSON.stringify(await pi.call("pr_wait", { launchId }))).toContain("Commit it.");
});
