import { expect, test } from "vitest";
import { inherit } from "./environment.ts";

const runnerToken = "pw_the-runners-own-token";
const own = {
  PATH: "/bin",
  KEYBOARD: "uk",
  MAX_THINKING_TOKENS: "1000",
  HTTPS_PROXY: "http://me:word@proxy.test",
  ANTHROPIC_API_KEY: "for-the-model",

  GITHUB_TOKEN: "a-token-of-any-shape",
  SAME_UNDER_ANOTHER_NAME: "a-token-of-any-shape",
  BREW_LOGIN: `ghp_${"a".repeat(36)}`,
  GIT_ASKPASS: "/bin/askpass",
  SSH_AUTH_SOCK: "/run/agent",

  PULLWIRE_TOKEN: runnerToken,
  HEADER: `Bearer ${runnerToken}`,
  GIT_DIR: "/elsewhere/.git",
  NPM_TOKEN: "for-the-registry",
  AWS_SECRET_ACCESS_KEY: "for-the-cloud",
  DATABASE_URL: "postgres://me:word@db.test/app",
};

const harmless = ["PATH", "KEYBOARD", "MAX_THINKING_TOKENS", "HTTPS_PROXY", "ANTHROPIC_API_KEY"];
const forGitHub = ["GITHUB_TOKEN", "SAME_UNDER_ANOTHER_NAME", "BREW_LOGIN", "GIT_ASKPASS", "SSH_AUTH_SOCK"];
const names = (kind, passed = []) => Object.keys(inherit(own, { kind, passed, runnerToken }));

test("a reviewer gets its model's key, and no other secret", () => {
  expect(names("review")).toEqual(harmless);
});

test("a fix also gets what it needs to push", () => {
  expect(names("fix")).toEqual([...harmless, ...forGitHub]);
});

test("--env lets a secret through, but never the runner's token", () => {
  expect(names("review", ["NPM_TOKEN", "HEADER"])).toEqual([...harmless, "NPM_TOKEN"]);
});

test("what makes an agent ask for permission gives way to --env, and not to the person's own setting", () => {
  const preset = { OPENCODE_PERMISSION: "ask" };
  const given = (passed) => inherit({ OPENCODE_PERMISSION: "allow" }, { kind: "review", passed, preset, runnerToken });

  expect([given([]), given(["OPENCODE_PERMISSION"])]).toEqual([preset, { OPENCODE_PERMISSION: "allow" }]);
});
