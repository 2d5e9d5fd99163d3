import { orgJson, userJson } from "../json/accounts.ts";
import { nodeId } from "../json/ids.ts";
import { repoJson } from "../json/repos.ts";
import { covers } from "../model/access.ts";
import type { Hook, Repo } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";

type Origin = { sender: string; repo?: Repo; org?: string; number?: number };
type Target = { hook: Hook; installationId?: number };
type Details = () => object | Promise<object>;

function subscribers(world: World, name: string, { repo, org }: Origin): Target[] {
  const { hooks, installations } = world.db;
  const owner = world.account(repo?.owner ?? org ?? "");

  const apps = installations
    .of(owner.login)
    .filter((installation) => !installation.suspended && (!repo || covers(installation, repo)))
    .flatMap(({ id, appId }) => hooks.of(`app:${appId}`).map((hook) => ({ hook, installationId: id })));
  const plain = [...hooks.of(`org:${owner.id}`), ...hooks.of(`repo:${repo?.id}`)].map((hook) => ({ hook }));

  return [...apps, ...plain].filter(({ hook }) => hook.events.includes(name) || hook.events.includes("*"));
}

/** Sends `event` or `event.action` to the given hooks. The details are read at once, and only if someone listens. */
export function emitTo(world: World, targets: Target[], title: string, origin: Origin, details: Details): void {
  const live = targets.filter(({ hook }) => hook.active && hook.url);
  if (live.length === 0 && world.courier.listenerCount("event") === 0) return;

  const [name = "", action] = title.split(".");
  const { repo, sender, number } = origin;
  const owner = repo?.owner ?? origin.org;
  const at = world.stamp();
  const envelope = {
    repository: repo && repoJson(world, repo),
    organization: owner && world.account(owner).type === "Organization" ? orgJson(world, owner) : undefined,
    sender: userJson(world, sender),
  };

  world.later(async () => {
    const payload = { action, ...envelope, ...(await details()) };
    const event = { name, action, repo: repo && fullName(repo), sender, number, payload };

    for (const { hook, installationId: id } of live) {
      const installation = id && { id, node_id: nodeId("Installation", id) };
      const addressed = { ...event, payload: { installation, ...payload } };
      world.courier.send({ hook, event: addressed, installationId: id, repoId: repo?.id, at });
    }
    world.courier.emit("event", event);
  });
}

export function emit(world: World, title: string, origin: Origin, details: Details = () => ({})): void {
  emitTo(world, subscribers(world, title.replace(/\..*/, ""), origin), title, origin, details);
}
