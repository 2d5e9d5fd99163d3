import { createHmac, randomBytes } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Hono } from "hono";
import { Refusal } from "../errors.ts";
import { type Env, idParam } from "../rest/request.ts";
import type { World } from "../state/world.ts";

/** The blob store that job logs redirect to. */
export const logDownloads = new Hono<Env>();

const linkLifeMs = 60_000;
const linkKey = randomBytes(32);

const sign = (jobId: number, expires: number): string =>
  createHmac("sha256", linkKey).update(`${jobId}:${expires}`).digest("hex");

export const logPath = (world: World, jobId: number): string => join(world.dir, "logs", `${jobId}.txt`);

export function logLink(world: World, jobId: number): string {
  const expires = world.now() + linkLifeMs;
  return `${world.url}/_blobs/logs/${jobId}?expires=${expires}&sig=${sign(jobId, expires)}`;
}

logDownloads.get("/_blobs/logs/:id", async (c) => {
  const { world } = c.var;
  const [jobId, expires] = [idParam(c), Number(c.req.query("expires"))];
  if (c.req.header("authorization"))
    throw new Refusal(401, "InvalidAuthenticationInfo: a signed link takes no Authorization header");
  if (c.req.query("sig") !== sign(jobId, expires) || expires < world.now())
    throw new Refusal(403, "AuthenticationFailed: the link has expired");

  const path = logPath(world, jobId);
  const { size } = await stat(path);
  return c.body(Readable.toWeb(createReadStream(path)), 200, {
    "content-type": "text/plain",
    "content-length": String(size),
  });
});
