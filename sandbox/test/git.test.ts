import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { requiredCheck, Scene } from "./scene.ts";
import { ok, sandbox, stateDir, statusOf, webhookTitles } from "./stage.ts";

const env = { PATH: process.env.PATH, GIT_TERMINAL_PROMPT: "0", GIT_CONFIG_NOSYSTEM: "1" };
const git = async (cwd, ...args) =>
  (
    await promisify(execFile)("git", ["-c", "user.name=bob", "-c", "user.email=bob@example.com", ...args], {
      cwd,
      env,
    })
  ).stdout.trim();
const clone = async (scene, login) => {
  const url = `${sandbox.url.replace("//", `//x-access-token:${sandbox.tokenOf(login)}@`)}/${scene.fullName}.git`;
  await git(stateDir, "clone", url, scene.name);
  return join(stateDir, scene.name);
};

test("a real clone and push move the pull request, unsigned", async () => {
  const scene = await Scene.create({ "src/a.ts": "a\n", "src.txt": "b\n" });
  await scene.propose();
  const dir = await clone(scene, "bob");
  await git(dir, "fsck", "--strict");
  await git(dir, "fetch", "origin", "pull/1/head:topic");
  await git(dir, "switch", "topic");
  await writeFile(join(dir, "topic.txt"), "amended\n");
  await git(dir, "commit", "--all", "--amend", "--message", "Amend", "--reset-author");
  await git(dir, "push", "--force", "origin", "topic");

  expect(await webhookTitles()).toEqual(["pull_request.synchronize", "push"]);
  expect(
    await scene.pull(`headRefOid commits(last: 1) { nodes { commit { signature { isValid } author { user { login } } } } }
    timelineItems(last: 1, itemTypes: HEAD_REF_FORCE_PUSHED_EVENT) { nodes { __typename } }`),
  ).toEqual({
    headRefOid: await git(dir, "rev-parse", "HEAD"),
    commits: { nodes: [{ commit: { signature: null, author: { user: { login: "bob" } } } }] },
    timelineItems: { nodes: [{ __typename: "HeadRefForcePushedEvent" }] },
  });
  expect(
    (await ok("bob", `GET ${scene.api}/activity?ref=topic`)).map((each) => [each.activity_type, each.actor.login]),
  ).toEqual([
    ["force_push", "bob"],
    ["push", "alice"],
    ["branch_creation", "alice"],
  ]);
});

test("a stranger cannot clone, and a protected branch refuses a push", async () => {
  const scene = await Scene.create();
  await expect(clone(scene, "mallory")).rejects.toThrow("not found");

  await scene.ruleset([requiredCheck("test")]);
  const dir = await clone(scene, "bob");
  const before = await scene.tip("main");
  await git(dir, "commit", "--allow-empty", "--message", "Direct");
  await expect(git(dir, "push")).rejects.toThrow('Required status check "test" is expected');
  expect(await scene.tip("main")).toBe(before);
});

test("a file is written only over the version that the caller knows", async () => {
  const scene = await Scene.create();
  const route = `${scene.api}/contents/docs/a%20b.md`;
  const { content } = await ok("bob", `PUT ${route}`, { message: "Add", content: btoa("one") });

  expect(await statusOf("bob", `PUT ${route}`, { message: "Edit", content: btoa("two") })).toBe(422);
  expect(await statusOf("bob", `PUT ${route}`, { message: "Edit", content: btoa("two"), sha: "0".repeat(40) })).toBe(
    409,
  );
  expect(atob((await ok("bob", `GET ${route}`)).content)).toBe("one");
  expect(await ok("bob", `GET ${scene.api}/contents/docs`)).toMatchObject([{ path: "docs/a b.md" }]);

  await ok("bob", `DELETE ${route}`, { message: "Remove", sha: content.sha });
  expect((await ok("bob", `GET ${scene.api}/git/trees/main?recursive=1`)).tree).toMatchObject([{ path: "README.md" }]);
});

test("GitHub signs a bot's commit only when it names no author", async () => {
  const scene = await Scene.create();
  const isSigned = async (who, path, author) =>
    (await ok(who, `PUT ${scene.api}/contents/${path}`, { message: "Add", content: "", author })).commit.verification
      .verified;

  expect(await isSigned("dependabot[bot]", "a")).toBe(true);
  expect(await isSigned("dependabot[bot]", "b", { name: "x", email: "x@example.com" })).toBe(false);
  expect(await isSigned("bob", "c")).toBe(false);
});
