import { gunzipSync } from "node:zlib";
import { Hono } from "hono";
import { found, Refusal } from "../errors.ts";
import { zeroSha } from "../git/objects.ts";
import { isRefName } from "../git/refs.ts";
import { authorize, type Caller } from "../model/access.ts";
import { afterPush, type Move, pushRefusal } from "../model/pushes.ts";
import { authenticate } from "../model/tokens.ts";
import { type Env, param, type Request } from "../rest/request.ts";
import type { Repo } from "../state/records.ts";

export const smartHttp = new Hono<Env>().basePath("/:owner/:repo");

type Service = "upload-pack" | "receive-pack";

const packet = (text: string): string => (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;

async function admit(c: Request, service: Service): Promise<{ caller: Caller; repo: Repo }> {
  const { world } = c.var;
  c.header("www-authenticate", 'Basic realm="GitHub"');
  const caller = await authenticate(world, c.req.header("authorization"));
  const repo = found(world.findRepo(`${param(c, "owner")}/${param(c, "repo").replace(/\.git$/, "")}`));
  authorize(world, caller, repo, service === "upload-pack" ? "contents:read" : "contents:write");
  return { caller, repo };
}

async function requestBody(c: Request): Promise<Buffer> {
  const body = Buffer.from(await c.req.arrayBuffer());
  return c.req.header("content-encoding") === "gzip" ? gunzipSync(body) : body;
}

const reply = (c: Request, type: string, ...parts: (string | Buffer)[]): Response =>
  c.body(new Uint8Array(Buffer.concat(parts.map((part) => Buffer.from(part)))), 200, {
    "content-type": `application/x-git-${type}`,
    "cache-control": "no-cache",
  });

/** The commands at the start of a push, before its pack. */
function requestedMoves(body: Buffer): Move[] {
  const moves: Move[] = [];
  const sizeAt = (at: number): number => Number.parseInt(body.toString("latin1", at, at + 4), 16);

  for (let at = 0; sizeAt(at) > 4; at += sizeAt(at)) {
    const [before, after, ref = ""] = body.toString("utf8", at + 4, at + sizeAt(at)).split(/[ \0\n]/);
    if (isRefName(ref))
      moves.push({
        ref,
        before: before === zeroSha ? undefined : before,
        after: after === zeroSha ? undefined : after,
      });
  }
  return moves;
}

smartHttp.get("/info/refs", async (c) => {
  const service = (["upload-pack", "receive-pack"] as const).find((each) => c.req.query("service") === `git-${each}`);
  if (!service) throw new Refusal(403, "Please upgrade your git client.");

  const { repo } = await admit(c, service);
  const args = [service, "--stateless-rpc", "--advertise-refs", "."];
  const { stdout } = await c.var.world.git(repo.id).run(args, undefined, c.req.header("git-protocol"));
  return reply(c, `${service}-advertisement`, packet(`# service=git-${service}\n`), "0000", stdout);
});

smartHttp.post("/git-upload-pack", async (c) => {
  const { repo } = await admit(c, "upload-pack");
  const { stdout } = await c.var.world
    .git(repo.id)
    .run(["upload-pack", "--stateless-rpc", "."], await requestBody(c), c.req.header("git-protocol"));
  return reply(c, "upload-pack-result", stdout);
});

smartHttp.post("/git-receive-pack", async (c) => {
  const { world } = c.var;
  const { caller, repo } = await admit(c, "receive-pack");
  const git = world.git(repo.id);
  const body = await requestBody(c);
  const moves = requestedMoves(body);

  // Git refuses to update a hidden ref. Whether a push is forced is known only once its objects are in, so git judges that too.
  const refused = moves.filter((move) => pushRefusal(world, caller, repo, move, false));
  const keepsHistory = moves.some((move) => !refused.includes(move) && pushRefusal(world, caller, repo, move, true));
  const settings = [
    ...refused.map(({ ref }) => `receive.hideRefs=${ref}`),
    `receive.denyNonFastForwards=${keepsHistory}`,
  ];
  const { stdout } = await git.run(
    [...settings.flatMap((setting) => ["-c", setting]), "receive-pack", "--stateless-rpc", "."],
    body,
  );

  for (const move of moves) {
    git.refs.reload(move.ref);
    if (git.refs.get(move.ref) === move.after) afterPush(world, caller.login, repo, move);
  }

  const reasons = refused.map((move) =>
    packet(`\x02error: GH013: ${move.ref}: ${pushRefusal(world, caller, repo, move, false)}\n`),
  );
  return reply(c, "receive-pack-result", ...reasons, stdout);
});
