import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { findWorkerToken } from "./github.ts";

let scopes = "";
const github = createServer((_request, response) => {
  response.writeHead(200, { "content-type": "application/json", "x-oauth-scopes": scopes }).end('{"login":"alice"}');
}).listen(0, "127.0.0.1");
await once(github, "listening");

afterEach(() => vi.unstubAllEnvs());
afterAll(() => github.close());

function find(token, granted) {
  scopes = granted;
  vi.stubEnv("GITHUB_TOKEN", token);
  return findWorkerToken(`http://127.0.0.1:${github.address().port}`);
}

test.for(["gist, read:org, repo", "admin:org, repo"])("takes a classic token with %s", async (granted) => {
  expect(await find("ghp_classic", granted)).toEqual({ token: "ghp_classic", login: "alice" });
});

test.for([
  ["repo", "read:org"],
  ["public_repo, repo:status, read:org", "repo"],
  ["", "repo and read:org"],
])("names what a token with '%s' lacks", async ([granted, missing]) => {
  await expect(find("ghp_classic", granted)).rejects.toThrow(`alice's token lacks ${missing}.`);
});

test("refuses a fine-grained token", async () => {
  await expect(find("github_pat_11AB", "repo, read:org")).rejects.toThrow("cannot read check runs");
});
