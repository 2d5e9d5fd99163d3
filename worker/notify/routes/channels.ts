import { type Context, Hono } from "hono";
import { z } from "zod";
import { type Call, evenInOutage } from "../../api/call.ts";
import type { Authenticated } from "../../api/feature.ts";
import { checked, jsonOf, smallBody } from "../../api/http-input.ts";
import { asPersonOrTheirToken, asViewer, callOf } from "../../auth/index.ts";
import { nameInput, strictObject } from "../../core/input.ts";
import { Problem, unless } from "../../core/problem.ts";
import { ownerOf, type RepoRef } from "../../core/reference.ts";
import { accountOf, installationOf } from "../../durable/env.ts";
import { askInstallations } from "../../durable/installations.ts";
import type { ChannelList, ChannelListing } from "../contract.ts";
import { CHANNEL_KINDS } from "../rules/channel.ts";
import { isTimeZone } from "../rules/schedule.ts";
import type { ChannelRef } from "../state/channels.ts";

const timeOfDay = z
  .string()
  .trim()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, "must be a time of day, like 09:00 or 22:30")
  .transform((time) => time.padStart(5, "0"));

const scheduleInput = {
  timeZone: z.string().trim().max(100).refine(isTimeZone, "must be a time zone, like Europe/Berlin").exactOptional(),
  quietHours: strictObject({ from: timeOfDay, to: timeOfDay })
    .refine(({ from, to }) => from !== to, "must end at another time than they begin")
    .nullable()
    .exactOptional(),
  digestAt: timeOfDay.nullable().exactOptional(),
};

const repoInput = z.string().trim().optional();

const newChannel = strictObject({
  kind: z.enum(CHANNEL_KINDS),
  url: z.string().trim().max(2000),
  name: nameInput("team-slack").optional(),
  repo: repoInput,
  ...scheduleInput,
});

const scheduleChange = strictObject(scheduleInput);
const channelQuery = strictObject({ repo: repoInput });

/** A repository's channels are its maintainers' to change. A person's own speak of all their repositories. */
async function repoToManage(call: Call, name: string | undefined): Promise<RepoRef | undefined> {
  if (name !== undefined) return call.repo(name, "maintain");
  if (!call.caller.repos) return undefined;

  throw new Problem("forbidden", "A token that is limited to some repositories cannot change its person's channels.");
}

function holderOf({ env, agent }: Call, repo: RepoRef | undefined) {
  return repo ? installationOf(env, repo) : accountOf(env, agent);
}

async function channelOf(c: Context<Authenticated>, call: Call): Promise<ChannelRef> {
  const { repo } = checked(channelQuery, c.req.query());

  return { name: (c.req.param("name") ?? "").trim().toLowerCase(), repo: await repoToManage(call, repo) };
}

/** A channel can be removed only where it is listed, so this rests on GitHub's last answer if none comes now. */
async function ofRepositories(call: Call): Promise<ChannelList> {
  const visible = await unless(["outage", "rate-limited"], call.onLastKnownAccess().visible());
  if (!visible) return { channels: [], unavailable: ["your repositories"] };

  const repos = visible.map(({ repo }) => repo);
  const owners = Map.groupBy(repos, ({ ownerId }) => ownerId);
  const { answers, failed } = await askInstallations<ChannelListing[]>(
    call.env,
    [...owners.keys()],
    ({ channels }, ownerId) => channels.list(owners.get(ownerId)),
  );

  const unavailable = new Set(repos.flatMap(({ ownerId, name }) => (failed.has(ownerId) ? ownerOf(name) : [])));
  return { channels: answers.flat(), unavailable: unavailable.size > 0 ? [...unavailable] : undefined };
}

export const channels = new Hono<Authenticated>()
  .basePath("/api/channels")
  .get("/", asViewer, async (c) => {
    const call = callOf(c, "read");
    const own: ChannelListing[] = call.caller.repos ? [] : await accountOf(call.env, call.agent).channels.list();
    const { channels, unavailable } = await ofRepositories(call);

    const key = ({ repo = "", name }: ChannelListing): string => `${repo} ${name}`;
    const sorted = [...own, ...channels].sort((left, right) => key(left).localeCompare(key(right)));
    return Response.json({ channels: sorted, unavailable } satisfies ChannelList);
  })

  // A channel sends titles to wherever it leads, and outlasts any agent. So no agent's token can add one.
  .post("/", smallBody, asPersonOrTheirToken, async (c) => {
    const call = callOf(c, "write");
    const { kind, url, name, repo: repoName, ...schedule } = await jsonOf(c, newChannel);
    const repo = await repoToManage(call, repoName);

    const request = { kind, url, name, repo, schedule, origin: call.origin };
    return Response.json(await holderOf(call, repo).channels.add(request, call.agent), { status: 201 });
  })

  // Nor can one change or remove a channel, or an agent could keep its person from being called.
  .patch("/:name", smallBody, asPersonOrTheirToken, async (c) => {
    const call = callOf(c, "write");
    const changes = await jsonOf(c, scheduleChange);
    const ref = await channelOf(c, call);

    return Response.json(await holderOf(call, ref.repo).channels.reschedule(ref, changes));
  })

  .post("/:name/test", asViewer, async (c) => {
    const call = callOf(c, "write");
    const ref = await channelOf(c, call);

    await holderOf(call, ref.repo).channels.test(ref, call.origin);
    return c.body(null, 204);
  })

  .delete("/:name", asPersonOrTheirToken, async (c) => {
    const call = callOf(c, "write");
    const ref = await evenInOutage(call, (lenient) => channelOf(c, lenient));

    await holderOf(call, ref.repo).channels.remove(ref);
    return c.body(null, 204);
  });
