import { execFileSync, spawnSync } from "node:child_process";
import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { manifest, packageRoot } from "../../client/cli/package.ts";
import { Cast } from "../../sandbox/demo/actor.ts";
import { selfReviewTexts } from "../review/scene.ts";
import { Agent } from "../support/agent.ts";
import { MAIN } from "../support/laptop.ts";
import { createRepo } from "../support/repo.ts";
import { ended, Team } from "./team.ts";

/** The commit of 0.1.0. A shallow clone lacks it. */
const RELEASE = "e958ddb9a8c32dc062279ea4fb11de3b520ec1db";
const hasRelease = spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: packageRoot }).status === 0;

/** Builds that release in the folder, and gives its command. */
async function buildRelease(folder: string): Promise<string> {
  await mkdir(folder);
  execFileSync("git", ["archive", "--output", join(folder, "source.tar"), RELEASE], { cwd: packageRoot });
  execFileSync("tar", ["-xf", "source.tar"], { cwd: folder });
  await symlink(join(packageRoot, "node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["scripts/build.ts"], { cwd: folder });

  return join(folder, "dist/cli/main.js");
}

test.skipIf(!hasRelease)("a deployment of 0.1.0 is upgraded under its agents", { timeout: 420_000 }, async () => {
  const team = await Team.create();
  const { alice, cloudflare } = team;
  const url = cloudflare.workerUrl;
  const cast = new Cast(team.sandbox);
  const version = async () => (await (await fetch(`${url}/health`)).json()).version;

  const old = await buildRelease(join(team.home, "old"));
  team.main = old;
  const first = await ended(team.deploy(["--token"], { GITHUB_TOKEN: alice.token }));
  expect(first.code, first.stderr).toBe(0);
  expect(await version()).toBe("0.1.0");

  const repo = await createRepo(cast, "shop", { policy: { autoMerge: true, ciGraceSeconds: 0, debounceMinutes: 0 } });
  await team.addWebhook(repo.name);

  // Alice keeps the old command throughout. Two other hosts have only the URL.
  await team.asAlice(old, "login", url, "--with-token", "--scopes", "read,write,merge");
  const call = async (tool, input) =>
    JSON.parse(await team.asAlice(old, "tool", tool, "--input", JSON.stringify(input)));
  const connect = async (login) => {
    const headers = { authorization: `GitHub ${cast.actor(login).token}` };
    const issued = await fetch(`${url}/api/tokens`, { method: "POST", headers, body: '{"name":"host"}' });
    const agent = await Agent.connect(url, (await issued.json()).token);
    onTestFinished(() => agent.close());
    return agent;
  };
  const [bob, author] = [await connect("bob"), await connect("alice")];

  // In flight: CI runs for a monitor and for an auto-merge, a review is claimed, and a socket is open.
  const [failing, merging, reviewed] = [await repo.openPull(), await repo.openPull(), await repo.openPull()];
  for (const pull of [failing, merging]) await pull.check("test", "in_progress");
  await reviewed.check("test", "success");

  await call("pr_monitor", { action: "start", ...failing.ref });
  await call("pr_monitor", { action: "start", ...merging.ref, autoMerge: true });
  await author.call("pr_self_review", { ...reviewed.ref, reviewedSha: reviewed.headSha, ...selfReviewTexts });
  await author.call("pr_request_review", { ...reviewed.ref, reviewers: ["bob"] });
  await bob.call("review_claim", reviewed.ref);

  const waiting = team.node([old, "wait", "--follow"]);
  await waiting.printed(/current state.*current state/s);

  const secrets = { ...cloudflare.secrets };
  team.main = MAIN;
  const upgrade = await ended(team.deploy());
  expect(upgrade.stdout, upgrade.stderr).toContain("upgraded");
  expect([await version(), cloudflare.secrets]).toEqual([manifest.version, secrets]);

  await failing.check("test", "failure");
  await waiting.printed(/CI failed: "test"/);

  await merging.check("test", "success");
  await waiting.printed(/Merged by alice/);

  const verdict = { event: "approve", summary: "It does what it says.", reviewedSha: reviewed.headSha };
  await bob.call("review_complete", { ...reviewed.ref, ...verdict });
  expect(await alice.rest(`GET /repos/${repo.name}/pulls/${reviewed.number}/reviews`)).toMatchObject([
    { state: "APPROVED" },
  ]);
  expect(waiting.stdout.match(/current state/g)).toHaveLength(2);

  const download = `${url}/pullwire.tgz`;
  expect(await team.asAlice(old, "status", `${repo.name}#${failing.number}`)).toContain("test");
  expect((await call("pr_status", failing.ref)).update).toContain(download);
  expect(await team.asAlice(old, "doctor", repo.name)).toContain(download);

  const input = Buffer.from(await (await fetch(download)).arrayBuffer());
  const served = JSON.parse(String(execFileSync("tar", ["-xzOf", "-", "package/package.json"], { input })));
  expect(served.version).toBe(manifest.version);
});
