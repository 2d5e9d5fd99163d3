import { describe, expect, test } from "vitest";
import { plan, secretsToStore } from "./plan.ts";

const githubUrl = "https://github.com";
const secrets = {
  GITHUB_APP_ID: "1",
  GITHUB_APP_PRIVATE_KEY: "key",
  GITHUB_CLIENT_ID: "id",
  GITHUB_CLIENT_SECRET: "secret",
  GITHUB_WEBHOOK_SECRET: "hook",
};
const WITH_APP = [...Object.keys(secrets), "ENCRYPTION_KEY"];
const WITH_TOKEN = ["GITHUB_TOKEN", "GITHUB_WEBHOOK_SECRET", "ENCRYPTION_KEY"];

const asked = { step: "asked", githubUrl, port: 1, state: "state" };
const forApp = { step: "secrets", githubUrl, secrets, installUrl: `${githubUrl}/apps/a/installations/new` };
const forToken = { step: "secrets", githubUrl, secrets: { GITHUB_WEBHOOK_SECRET: "hook" } };

const planFor = (stored, options = {}, reached = undefined) => plan({ name: "pullwire", stored, options, reached });

describe("the plan", () => {
  test.for([
    ["a new Worker gets an App", [], {}, undefined, "app"],
    ["a new Worker gets a token if asked", [], { token: true }, undefined, "token"],
    ["an App is kept", WITH_APP, { org: "acme" }, undefined, "keep"],
    ["a token is kept, with --token", WITH_TOKEN, { token: true }, undefined, "keep"],
    ["a token is kept, without --token", WITH_TOKEN, {}, undefined, "keep"],
    ["a deleted webhook secret is made anew", ["GITHUB_TOKEN"], {}, undefined, "token"],
    ["a half-stored App is finished", ["GITHUB_APP_ID"], {}, forApp, "app"],
    ["a stored App is still taken to its install page", WITH_APP, {}, forApp, "app"],
    ["a stored webhook secret is still shown", WITH_TOKEN, {}, forToken, "token"],
    ["a page that was only opened commits to nothing", [], { token: true }, asked, "token"],
    ["nor does it make a second App", WITH_APP, {}, asked, "keep"],
  ])("%s", ([, stored, options, reached, expected]) => {
    expect(planFor(stored, options, reached)).toBe(expected);
  });

  test.for([
    ["someone else's Worker", ["STRIPE_KEY"], {}, undefined, /not Pullwire's.*--name/],
    ["a token over an App", WITH_APP, { token: true }, undefined, /has a GitHub App/],
    ["an App over a token", WITH_TOKEN, { org: "acme" }, undefined, /delete GITHUB_TOKEN/],
    ["a token over an App's only key", [], { token: true }, forApp, /without --token/],
    ["a second App beside part of one", WITH_APP.slice(1), {}, undefined, /lacks GITHUB_APP_ID\./],
    ["an App on what may be the wrong GitHub", ["GITHUB_URL", "ENCRYPTION_KEY"], {}, undefined, /--github-url/],
  ])("refuses %s", ([, stored, options, reached, message]) => {
    expect(() => planFor(stored, options, reached)).toThrow(message);
  });
});

describe("the secrets to store", () => {
  test("a new Worker gets an encryption key of its own", () => {
    const first = secretsToStore([], forApp);

    expect(first).toEqual({ ...secrets, ENCRYPTION_KEY: expect.stringMatching(/^[\da-f]{64}$/) });
    expect(secretsToStore([], forApp).ENCRYPTION_KEY).not.toBe(first.ENCRYPTION_KEY);
  });

  test("a Worker that is set up gets none, whoever did it and in which way", () => {
    expect(secretsToStore(WITH_APP, forApp)).toEqual({});
    expect(secretsToStore(WITH_TOKEN, forToken, "token")).toEqual({});
    expect(secretsToStore(WITH_TOKEN, forApp)).toEqual({});
    expect(secretsToStore(WITH_APP, forToken, "token")).toEqual({});
  });

  test("an App's webhook secret replaces that of a token, and the encryption key stays", () => {
    expect(secretsToStore(["GITHUB_WEBHOOK_SECRET", "ENCRYPTION_KEY"], forApp)).toEqual(secrets);
  });
});
