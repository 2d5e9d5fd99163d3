import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Launched } from "../support/process.ts";

test("the demo prints a link that signs in, to a board that its agents fill", { timeout: 120_000 }, async () => {
  const state = mkdtempSync(join(tmpdir(), "pullwire-demo-"));
  const server = new Launched("npm", ["start", "--", "--port", "0", "--state", state]);
  onTestFinished(async () => {
    await server.end();
    rmSync(state, { recursive: true, force: true });
  });

  const [, link] = await server.printed(/Open the dashboard.*\n +(\S+)/);
  const [cookie] = (await fetch(link, { redirect: "manual" })).headers.getSetCookie()[0].split(";");
  const get = (path) => fetch(new URL(path, link), { headers: { cookie } });

  const stalls = async () => {
    const { pulls } = await (await get("/api/dashboard?state=stalled")).json();
    return pulls.map(({ stalled }) => stalled.code);
  };

  expect(await (await get("/activity")).text()).toContain("<title>Pullwire</title>");
  await expect
    .poll(stalls, { timeout: 80_000, interval: 500 })
    .toEqual(["rounds-spent", "unclaimed", "failure-ignored"]);
  expect(server.stdout).not.toContain("left out");
});
