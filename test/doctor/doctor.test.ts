import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { sandboxBindings } from "../../client/cli/serve/sandbox.ts";
import { asApp } from "../../worker/github/app.ts";
import { withToken } from "../../worker/github/client.ts";
import { canReadCheckRuns } from "../../worker/github/doctor.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
const { sandbox } = stack;
const { token } = await stack.agent("alice");
afterAll(() => stack.close());

/** The findings of both routes, by the name of their check. */
async function examine(repo, as = token, { url } = stack) {
  const findings = [];
  for (const path of ["/api/doctor", `/api/doctor/repository?repo=${repo}`]) {
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${as}` } });
    findings.push(...((await response.json()).findings ?? []));
  }

  return Object.fromEntries(findings.map((finding) => [finding.check, finding]));
}

const failure = (detail, fix) => ({
  status: "fail",
  detail: expect.stringMatching(detail),
  fix: expect.stringMatching(fix),
});

async function ownStack(options) {
  const own = await startStack(options);
  onTestFinished(() => own.close());
  return own;
}

describe("the command", () => {
  test("finds nothing wrong with the sandbox, whose App therefore has exactly the permissions it needs", async () => {
    const pull = await stack.alice.openPull();
    await stack.settle();
    const laptop = await Laptop.create(stack, token);
    await laptop.checkOut(pull);

    const { code, stdout } = await laptop.run(["doctor"]);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => line.split(/ {2,}/).slice(0, 2).join(" ")),
    ).toEqual(
      [
        ...["server", "token", "sign-in", "App", "permissions", "events", "webhook", "deliveries"],
        ...["repository", "installation", "last webhook", "policy", "branch rules", "merge queue", "API budget"],
      ].map((check) => `ok ${check}`),
    );
    expect(code).toBe(0);
  });

  test.for([
    ["no server", { PULLWIRE_URL: undefined }, /fail +server +none is set\n +→ Run `pullwire login <url>`/],
    ["another server", { PULLWIRE_URL: sandbox.url }, /fail +server .*not like Pullwire\n +→ Check the address/],
    ["a wrong token", { PULLWIRE_TOKEN: "pw_wrong" }, /ok +server .*\nfail +token .*\n +→ .*pullwire login/],
    ["an unknown repository", {}, /fail +repository .*\n +→ .*that Pullwire is installed on it/],
  ])("fails on %s, and says what to do", async ([, env, pattern]) => {
    const laptop = await Laptop.create(stack, token);

    expect(await laptop.run(["doctor", "acme/nothing"], env)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(pattern),
    });
  });

  test("names what an unconfigured server lacks, whose routes refuse", async () => {
    const bare = await ownStack({ bindings: { GITHUB_CLIENT_SECRET: "" } });
    const { stdout } = await (await Laptop.create(bare, "pw_any")).run(["doctor"]);

    expect(stdout).toMatch(/^fail +server .* lacks GITHUB_CLIENT_SECRET\n +→ Run `pullwire deploy`/);
    for (const path of ["/api/doctor", "/api/doctor/repository?repo=acme/widgets"]) {
      expect((await fetch(bare.url + path)).status).toBe(503);
    }
  });
});

describe("with an App", () => {
  test("a permission that is missing or too low fails, and one too many is a warning", async () => {
    onTestFinished(() =>
      sandbox.setPermissions({ checks: "write", statuses: "read", contents: "write", secrets: undefined }),
    );

    sandbox.setPermissions({ checks: undefined, contents: "read" });
    expect(await examine("acme/widgets")).toMatchObject({
      permissions: failure(
        /lacks Contents \(write\), Checks \(write\)$/,
        "/organizations/acme/settings/apps/pullwire/permissions",
      ),
      installation: failure(/acme has not granted Contents/, /an owner accepts/),
    });

    sandbox.setPermissions({ checks: "write", statuses: "write", contents: "write", secrets: "read" });
    expect((await examine("acme/widgets")).permissions).toMatchObject({
      status: "warn",
      detail: expect.stringMatching(/(?=.*statuses \(write\))(?=.*secrets \(read\))/),
    });
  });

  test("branch protection and check runs that cannot be read are noticed", async () => {
    const own = await ownStack();
    own.sandbox.setPermissions({ administration: undefined, checks: undefined });
    const none = { required_status_checks: null, required_pull_request_reviews: null, restrictions: null };
    await own.alice.rest("PUT /repos/acme/widgets/branches/main/protection", { ...none, enforce_admins: true });

    const findings = await examine("acme/widgets", (await own.agent("alice")).token, own);
    expect(findings["branch rules"]).toMatchObject({ status: "warn", fix: expect.stringContaining("Administration") });

    const narrow = withToken(sandboxBindings(own.sandbox), own.sandbox.authorize("alice").accessToken);
    expect(await canReadCheckRuns(narrow, { name: "acme/widgets" }, "main")).toBe(false);
  });

  test("a missing event fails", async () => {
    onTestFinished(() => sandbox.setEvents({ check_run: true }));
    sandbox.setEvents({ check_run: false });

    expect((await examine("acme/widgets")).events).toMatchObject(failure(/subscribe to check_run$/, /Subscribe at/));
  });

  test("a broken policy file is named with its line, and a repository that sent no webhook is noticed", async () => {
    sandbox.deliverTo(undefined);
    onTestFinished(() => sandbox.deliverTo(`${stack.url}/webhook`));
    const repo = await stack.createRepo({ policy: "labelAll: true\nreadyLable: ready\n" });

    expect(await examine(repo.name)).toMatchObject({
      webhook: failure(/no webhook/, `${stack.url}/webhook`),
      policy: failure(/line 2/, /default branch/),
      "last webhook": { status: "warn" },
    });
  });

  test("a wrong webhook secret fails while it lasts, and only for those who can see the repository", async () => {
    const setSecret = (secret) => asApp(sandboxBindings(sandbox)).request("PATCH /app/hook/config", { secret });
    const mallory = await stack.agent("mallory");
    const pull = await stack.alice.openPull();
    await stack.settle();

    await setSecret("another");
    await pull.comment("Hello");
    await stack.settle();
    await setSecret(sandbox.webhookSecret);

    expect((await examine("acme/widgets")).deliveries).toMatchObject(failure(/^1 of .* with 401/, /secrets differ/));
    const hers = await examine("acme/widgets", mallory.token);
    expect(hers.deliveries).toMatchObject({ status: "ok", detail: "none yet" });
    expect(hers.repository).toBeUndefined();

    await pull.comment("Again");
    await stack.settle();
    expect((await examine("acme/widgets")).deliveries.status).toBe("warn");
  });

  test("an outage is a finding for each look that it stops", async () => {
    await examine("acme/widgets");
    onTestFinished(() => stack.faults());
    await stack.faults({ failRequests: 1 });

    expect(await examine("acme/widgets")).toMatchObject({
      App: failure(/GitHub answered 503/, /again/),
      "API budget": failure(/GitHub answered 503/, /again/),
      "last webhook": { status: "ok" },
    });
  });

  test.for([
    ["an id that does not go with the key", { GITHUB_APP_ID: "999999" }],
    ["a key of which one line was pasted", { GITHUB_APP_PRIVATE_KEY: "-----BEGIN RSA PRIVATE KEY-----" }],
  ])("%s is named, and the agent's token is not blamed", async ([, bindings]) => {
    const own = await ownStack({ bindings });
    const laptop = await Laptop.create(own, (await own.agent("alice")).token);

    const { stdout } = await laptop.run(["doctor", "acme/widgets"]);
    expect(stdout).toMatch(/fail +App +GitHub does not accept the App's id and key\n +→ Check GITHUB_APP_ID/);
    expect(stdout).not.toContain("pullwire login");
  });
});

test("with a token, it examines the repository's or the organisation's webhook", async () => {
  const own = await ownStack({ mode: "token", webhooks: false });
  const agent = await own.agent("bob");
  const look = () => examine("acme/widgets", agent.token, own);

  expect(await look()).toMatchObject({
    "GitHub token": { status: "ok" },
    "check runs": { status: "ok" },
    webhook: { status: "warn" },
  });

  const config = { url: `${own.url}/webhook`, secret: "wrong" };
  const { id } = await own.alice.rest("POST /orgs/acme/hooks", { config, events: ["push"] });
  await own.settle();
  expect(await look()).toMatchObject({
    webhook: failure(/does not send .*pull_request.*membership/, `/organizations/acme/settings/hooks/${id}`),
    deliveries: failure(/401/, /secrets differ/),
  });

  await own.alice.rest(`PATCH /orgs/acme/hooks/${id}`, { events: ["*"], active: false });
  expect((await look()).webhook).toMatchObject(failure(/switched off/, /Tick Active/));
});
