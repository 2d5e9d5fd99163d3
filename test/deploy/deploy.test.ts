import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import { launchBrowser, noBrowser } from "../support/browser.ts";
import { ACCOUNT, failure } from "./cloudflare.ts";
import { ended, Team } from "./team.ts";

const SLOW = { timeout: 300_000 };
// In less time than the sweep takes, so that it is the webhooks that work.
const SMOKE = [join(packageRoot, "scripts", "smoke.ts"), "--repo", "acme/widgets", "--timeout", "40"];
const APP_SECRETS = ["GITHUB_APP_ID", "GITHUB_APP_PRIVATE_KEY", "GITHUB_CLIENT_ID", "GITHUB_CLIENT_SECRET"];

async function linkOf(run) {
  const pattern = /http:\S+\?state=\w+/;
  await vi.waitUntil(() => pattern.test(run.stderr) || run.processes().length === 0, {
    timeout: 90_000,
    interval: 200,
  });

  expect(run.stderr).toMatch(pattern);
  return pattern.exec(run.stderr)[0];
}

/** What must never be printed or logged. Of the key, one line is enough to know it by. */
function confidential({ GITHUB_APP_PRIVATE_KEY, GITHUB_CLIENT_SECRET, GITHUB_TOKEN, ENCRYPTION_KEY }) {
  return [GITHUB_APP_PRIVATE_KEY?.split("\n")[2], GITHUB_CLIENT_SECRET, GITHUB_TOKEN, ENCRYPTION_KEY].filter(Boolean);
}

async function doctorsComplaints(team) {
  const { findings } = JSON.parse(await team.asAlice(team.main, "doctor", "acme/widgets", "--json"));
  expect(findings.map(({ check }) => check)).toEqual(expect.arrayContaining(["webhook", "deliveries", "last webhook"]));
  return findings.filter(({ status }) => status !== "ok");
}

describe.skipIf(noBrowser)("with an App", () => {
  test("a set-up that is cut short at each step still ends in one App, and a deployment that works", SLOW, async () => {
    const team = await Team.create();
    const { cloudflare } = team;
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();

    // Killed while the person is on GitHub's page, so that the browser comes back to nobody.
    const first = team.deploy();
    const link = await linkOf(first);
    expect((await fetch(new URL("/created?code=stray&state=wrong", link))).status).toBe(404);
    expect(await (await fetch(`${cloudflare.workerUrl}/health`)).json()).toMatchObject({
      ok: false,
      missing: expect.arrayContaining(APP_SECRETS),
    });

    await page.goto(link);
    await page.getByLabel("Organisation").fill(" @acme ");
    await page.getByRole("button", { name: "Continue" }).click();
    const create = page.getByRole("button", { name: "Create GitHub App for acme" });
    await create.waitFor();
    first.signalGroup("SIGKILL");
    await first.exited;
    const [stranded] = await Promise.all([page.waitForEvent("requestfailed"), create.click()]);

    // Killed again with half of the secrets stored.
    const second = team.deploy(["--org", "acme"], { WRANGLER_LOG: "debug", WRANGLER_LOG_SANITIZE: "false" });
    let commandLines = "";
    cloudflare.interfere = async (route, request) => {
      if (!route.endsWith("secrets-bulk")) return;

      const { secrets } = await request.json();
      for (const name of ["ENCRYPTION_KEY", "GITHUB_APP_ID"]) cloudflare.secrets[name] = secrets[name].text;
      commandLines = JSON.stringify(second.processes());
      second.signalGroup("SIGKILL");
      return failure(500, 10013, "Cut off.");
    };
    expect(await linkOf(second)).toBe(link);
    await page.goto(stranded.url());
    expect(await page.getByRole("heading").textContent()).toBe("The App is created");
    await second.exited;
    cloudflare.interfere = undefined;

    const half = { ...cloudflare.secrets };
    const drafts = await team.filesWith(["PRIVATE KEY-----\\nMII"]);
    expect(Object.keys(half)).toHaveLength(2);
    expect(drafts).toHaveLength(1);
    expect((await stat(drafts[0])).mode & 0o777).toBe(0o600);

    const third = await ended(team.deploy());
    expect(third.code, third.stderr).toBe(0);
    expect(third.stdout).toContain(`${cloudflare.workerUrl}/mcp`);
    expect(cloudflare.secrets).toMatchObject(half);

    const secrets = [...confidential(cloudflare.secrets), cloudflare.secrets.GITHUB_WEBHOOK_SECRET];
    const shown = [commandLines, second.stdout, second.stderr, third.stdout, third.stderr].join("\n");
    expect(commandLines).toContain("secret bulk");
    expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    expect(await team.filesWith(secrets)).toEqual([]);

    await page.goto(/http:\S+\/installations\/new/.exec(third.stdout)[0]);
    await page.getByRole("button", { name: "Install" }).click();
    await page.waitForURL((url) => url.origin === cloudflare.workerUrl);
    await team.asAlice(team.main, "login", cloudflare.workerUrl, "--with-token");

    // An upgrade keeps the secrets, and so the sign-in that was sealed with them.
    const before = { ...cloudflare.secrets };
    cloudflare.requests.length = 0;
    const upgrade = await ended(team.deploy(["--org", "acme"]));
    expect(upgrade.stdout, upgrade.stderr).toContain("upgraded");
    expect(cloudflare.requests.filter((route) => /^(?!GET).*secrets/.test(route))).toEqual([]);
    expect(cloudflare.secrets).toEqual(before);
    expect(cloudflare.namespaces).toHaveLength(1);

    expect(await team.asAlice(...SMOKE)).toContain("The main job works");
    expect(await doctorsComplaints(team)).toEqual([]);
  });
});

test("with a token, the printed webhook is all that is left to add", SLOW, async () => {
  const team = await Team.create();
  const { cloudflare, alice } = team;

  // As a first upload that failed leaves it.
  cloudflare.namespaces.push({ id: "b".repeat(32), title: "pullwire-oauth-kv" });

  const { code, stdout, stderr } = await ended(team.deploy(["--token"], { GITHUB_TOKEN: `${alice.token}\n` }));
  expect(code, stderr).toBe(0);
  expect(cloudflare.namespaces).toHaveLength(1);
  expect(Object.keys(cloudflare.secrets).toSorted()).toEqual([
    "ENCRYPTION_KEY",
    "GITHUB_TOKEN",
    "GITHUB_URL",
    "GITHUB_WEBHOOK_SECRET",
  ]);
  expect(confidential(cloudflare.secrets).filter((secret) => (stdout + stderr).includes(secret))).toEqual([]);
  expect(await team.filesWith([...confidential(cloudflare.secrets), cloudflare.secrets.GITHUB_WEBHOOK_SECRET])).toEqual(
    [],
  );

  const printed = (label) => new RegExp(`^ +${label} +(.+)$`, "m").exec(stdout)[1];
  await alice.rest("POST /repos/acme/widgets/hooks", {
    events: printed("Events").split(", "),
    config: { url: printed("Payload URL"), secret: printed("Secret"), content_type: "json" },
  });

  await team.asAlice(team.main, "login", cloudflare.workerUrl, "--with-token");
  expect(await team.asAlice(...SMOKE)).toContain("The main job works");
  expect(await doctorsComplaints(team)).toEqual([]);

  // As if this machine had been cut off with an App of its own, before someone else set the Worker up.
  const before = { ...cloudflare.secrets };
  const draft = join(team.home, ".config", "pullwire", `deploying-${ACCOUNT.id}-pullwire.json`);
  const secrets = { GITHUB_APP_ID: "1", GITHUB_WEBHOOK_SECRET: "another" };
  await writeFile(
    draft,
    JSON.stringify({ step: "secrets", githubUrl: team.sandbox.url, secrets, installUrl: team.sandbox.url }),
  );

  const late = await ended(team.deploy());
  expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining(draft) });
  expect(cloudflare.secrets).toEqual(before);
  expect(await readFile(draft, "utf8")).toContain("another");
});

test("the address is the one that wrangler reports", SLOW, async () => {
  const script = `
    import { RemoteWorker } from "./client/cli/deploy/cloudflare.ts";
    import { Wrangler } from "./client/cli/deploy/wrangler.ts";
    const worker = await RemoteWorker.locate(new Wrangler(), { account: "${ACCOUNT.id}" });
    console.log(await worker.upload());`;

  const team = await Team.create();
  expect(await team.asAlice("--input-type=module", "--eval", script)).toBe("https://pullwire.acme.workers.dev\n");
});

describe("it changes nothing", () => {
  async function refusal(team, args, env) {
    const { code, stderr } = await ended(team.deploy(args, env));
    expect(code).toBe(1);
    expect(team.cloudflare.requests.filter((route) => !route.startsWith("GET"))).toEqual([]);
    return stderr;
  }

  test("where wrangler is not logged in", async () => {
    expect(await refusal(await Team.create(), [], { CLOUDFLARE_API_TOKEN: undefined })).toContain(
      "Run `npx wrangler login`",
    );
  });

  test("where there are several accounts", async () => {
    const team = await Team.create();
    team.cloudflare.accounts.push({ id: "c".repeat(32), name: "Alice's own" });

    expect(await refusal(team)).toMatch(
      /several Cloudflare accounts.*--account.*\n +a{32} +Acme\n +c{32} +Alice's own/,
    );
  });

  test("where the secrets cannot be listed, since they may well exist", async () => {
    const team = await Team.create();
    team.cloudflare.interfere = (route) => (route.endsWith("/secrets") ? failure(400, 10013, "Try later.") : undefined);

    expect(await refusal(team, ["--account", ACCOUNT.id])).toMatch(/Could not list the Worker's secrets.*Try later/s);
  });

  test("where GitHub refuses the token", async () => {
    const team = await Team.create();
    team.cloudflare.accounts.push({ id: "c".repeat(32), name: "Alice's own" });

    expect(await refusal(team, ["--token", "--account", "acme"], { GITHUB_TOKEN: "ghp_stale" })).toContain(
      "refused the token",
    );
  });
});
