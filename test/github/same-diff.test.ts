import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startSandbox } from "../../sandbox/index.ts";
import { withToken } from "../../worker/github/client.ts";
import { haveSameDiff } from "../../worker/github/same-diff.ts";

const folder = mkdtempSync(join(tmpdir(), "pullwire-same-diff-"));
const sandbox = await startSandbox({ port: 0, stateDir: join(folder, "github") });
afterAll(async () => {
  await sandbox.close();
  rmSync(folder, { recursive: true });
});

const github = withToken({ GITHUB_URL: sandbox.url }, sandbox.users.alice.github);
const { data } = await github.request("GET /repos/acme/widgets");
const repo = { id: data.id, nodeId: data.node_id, ownerId: data.owner.id, name: data.full_name };
const route = "/repos/acme/widgets/git";

/** A file is its content, or that and its mode. */
async function commit(parent, files) {
  const tree = await Promise.all(
    Object.entries(files).map(async ([path, file]) => {
      const [content, mode = "100644"] = [file].flat();
      if (!Buffer.isBuffer(content))
        return { path, mode, type: "blob", ...(file === null ? { sha: null } : { content }) };

      const blob = await github.request(`POST ${route}/blobs`, {
        content: content.toString("base64"),
        encoding: "base64",
      });
      return { path, mode, type: "blob", sha: blob.data.sha };
    }),
  );

  const made = await github.request(`POST ${route}/trees`, { base_tree: parent?.tree.sha, tree });
  const parents = parent ? [parent.sha] : [];
  return (await github.request(`POST ${route}/commits`, { message: "Change", tree: made.data.sha, parents })).data;
}

const text = (changes = {}) => Array.from({ length: 30 }, (_, at) => `${changes[at] ?? `line ${at}`}\n`).join("");
const binary = (last) => Buffer.from([0, 1, 2, last]);
const latin1 = (changes) => Buffer.from(text(changes), "latin1");
const long = (word) => Array.from({ length: 4000 }, (_, at) => `${word} ${at}\n`).join("");
const many = Object.fromEntries(Array.from({ length: 301 }, (_, at) => [`many/${at}.txt`, "new\n"]));

const root = await commit(undefined, { "src/a.ts": text(), "logo.png": binary(0), link: ["one", "120000"] });
const own = { "src/a.ts": text({ 20: "own" }) };
const elsewhere = { "other.txt": "moved\n" };
const sameFile = { "src/a.ts": text({ 2: "base\nand more" }) };
const both = text({ 2: "base\nand more", 20: "own" });
const renamed = (path, content = text()) => ({ "src/a.ts": null, [path]: content });

test.for([
  ["a rebase", own, elsewhere, own, true],
  ["a rebase over other lines of the file", own, sameFile, { "src/a.ts": both }, true],
  [
    "a rebase over its context",
    own,
    { "src/a.ts": text({ 18: "b" }) },
    { "src/a.ts": text({ 18: "b", 20: "own" }) },
    true,
  ],
  ["the same picture", { "logo.png": binary(1) }, elsewhere, { "logo.png": binary(1) }, true],
  ["the same file without a patch", { "big.txt": long("a") }, elsewhere, { "big.txt": long("a") }, true],
  ["the same rename of a changed file", renamed("b.ts"), sameFile, renamed("b.ts", sameFile["src/a.ts"]), true],
  ["the same removal", { "src/a.ts": null }, elsewhere, { "src/a.ts": null }, true],
  ["trailing space", own, elsewhere, { "src/a.ts": text({ 20: "own " }) }, false],
  ["a line ending, over other lines", own, sameFile, { "src/a.ts": both.replace("own", "own\r") }, false],
  ["another picture", { "logo.png": binary(1) }, elsewhere, { "logo.png": binary(2) }, false],
  [
    "its picture over the base's",
    { "logo.png": binary(1) },
    { "logo.png": binary(2) },
    { "logo.png": binary(1) },
    false,
  ],
  ["another file without a patch", { "big.txt": long("a") }, elsewhere, { "big.txt": long("b") }, false],
  ["a mode", own, elsewhere, { "src/a.ts": [own["src/a.ts"], "100755"] }, false],
  ["a new file that is now a link", { n: "target" }, elsewhere, { n: ["target", "120000"] }, false],
  [
    "a link over the base's",
    { link: ["own", "120000"] },
    { link: ["b", "120000"] },
    { link: ["own", "120000"] },
    false,
  ],
  ["another new name", renamed("b.ts"), elsewhere, renamed("c.ts"), false],
  ["the removal of a changed file", { "src/a.ts": null }, sameFile, { "src/a.ts": null }, false],
  ["one more empty file", own, elsewhere, { ...own, empty: "" }, false],
  [
    "bytes that are not UTF-8",
    { "src/a.ts": latin1({ 20: "é" }) },
    sameFile,
    { "src/a.ts": latin1({ 2: "base\nand more", 20: "è" }) },
    false,
  ],
  ["more files than GitHub compares", many, elsewhere, many, false],
])("what keeps a diff the same, and what does not: %s", async ([, before, ofBase, after, isSame]) => {
  const [head, base] = await Promise.all([commit(root, before), commit(root, ofBase)]);
  const rebased = await commit(base, after);
  const range = ({ sha }) => ({ repo, baseSha: base.sha, headSha: sha });

  expect(await haveSameDiff(github, range(head), range(rebased))).toBe(isSame);
});
