import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { createServer, request } from "node:http";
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

const approve = (launchId) => api(`${launchId}/finish`, { how: "sent", revision: 0 });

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
    { path: "new/日本.bin", status: "added", binary: true, blob: expect.any(String), lines: [] },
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

test.each([
  ["a tracked", true],
  ["an untracked", false],
])("the approval of %s picture does not pass to the one that replaces it", async (_, isTracked) => {
  const { laptop, write, open } = await scene();
  await write("logo.png", Buffer.from([0, 1]));
  if (isTracked) await laptop.git("add", "logo.png");

  const { launchId } = await open("diff");
  expect((await open("diff")).launchId).toBe(launchId);
  await approve(launchId);

  await write("logo.png", Buffer.from([0, 2]));
  expect(JSON.parse((await laptop.run(["diff", "--detach", "--json"])).stdout)).toMatchObject({ status: "opened" });
});

test("a result file holds nothing of an earlier review, even of one that is answered later", async () => {
  const { laptop, write, open } = await scene();
  const resultFile = join(laptop.home, "result.json");
  await writeFile(resultFile, '{"status": "approved"}');

  await write("draft.txt", "first\n");
  const first = await open("diff", "--result-file", resultFile);
  expect(existsSync(resultFile)).toBe(false);

  await write("draft.txt", "second\n");
  const second = await open("diff", "--result-file", resultFile);
  await approve(first.launchId);
  await laptop.run(["wait", first.launchId]);
  expect(existsSync(resultFile)).toBe(false);

  await answer(second.launchId, "Not yet.");
  await expect.poll(() => readFile(resultFile, "utf8").catch(String)).toContain("Not yet.");
});

test("a result file is written after outages of every kind, or says why no result will come", async () => {
  const { laptop, write, open } = await scene();
  const temporary = { isError: true, content: [{ text: "GitHub is down." }], _meta: { "pullwire/temporary": true } };
  const failures = [
    (response) => response.destroy(),
    (response) => response.writeHead(503).end(),
    (response) => response.end(JSON.stringify({ result: temporary })),
  ];
  const proxy = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray());
    const fail = body.includes("pr_wait") && failures.shift();
    if (fail) return fail(response);

    const { method, headers } = incoming;
    request(stack.url + incoming.url, { method, headers: { ...headers, host: new URL(stack.url).host } }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ).end(body);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  laptop.env.PULLWIRE_URL = `http://127.0.0.1:${proxy.address().port}`;

  const resultFile = join(laptop.home, "result.json");
  const result = () => readFile(resultFile, "utf8").then(JSON.parse, String);
  await write("draft.txt", "draft\n");
  await approve((await open("diff", "--result-file", resultFile)).launchId);
  await expect.poll(result).toMatchObject({ status: "approved" });
  expect(failures).toEqual([]);

  failures.push((response) => response.writeHead(401).end());
  await open("diff", "--result-file", resultFile);
  await expect.poll(result).toMatchObject({ status: "failed", message: expect.stringContaining("this token") });
});

test("a wait for a review that times out prints nothing", async () => {
  const { laptop, write, open } = await scene();
  await write("draft.txt", "draft\n");
  const { launchId } = await open("diff");

  expect(await laptop.run(["wait", launchId, "--timeout", "0", "--json"])).toEqual({
    code: 0,
    stdout: "",
    stderr: "No answer in 0 s.\n",
  });
});

test("opening a pull request again goes back to its notes, after a discussion and after a push", async () => {
  const { laptop, open } = await scene();
  const own = await repo.openPull({ files: { "own.txt": "one\ntwo\n" } });
  const { launchId, headSha } = await open("diff", String(own.number));
  const lines = { side: "RIGHT", start: 2, end: 2, code: "two" };
  const entry = { type: "note", id: "n", kind: "DISCUSS", path: "own.txt", lines, body: "Why two?" };
  await api(`${launchId}/draft`, { headSha, edits: [{ entry }] });
  await api(`${launchId}/finish`, { how: "discuss", revision: 1 });

  const { stdout } = await laptop.run(["diff", String(own.number)]);
  expect(stdout).toMatch(new RegExp(`Why two\\?.*paused at ${stack.url}/review/${launchId}`, "s"));

  expect((await open("diff", String(own.number))).launchId).toBe(launchId);
  expect(await api(launchId)).not.toHaveProperty("ending");

  await own.push({ "own.txt": "zero\none\ntwo\n" });
  expect(await open("story", String(own.number))).toMatchObject({ launchId, headSha: own.headSha, steps: [{}] });
  expect((await api(launchId)).draft).toMatchObject([{ body: "Why two?", lines: { start: 3 } }]);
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
