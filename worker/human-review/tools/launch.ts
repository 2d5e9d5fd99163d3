import type { Call } from "../../api/call.ts";
import { nonEmpty } from "../../core/lists.ts";
import { Problem } from "../../core/problem.ts";
import { sha256 } from "../../core/secrets.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";
import { placeNote } from "../rules/anchors.ts";
import { type Content, continuationOf, isOver, type Launch } from "../rules/launch.ts";
import { buildStory } from "../rules/story.ts";
import type { LaunchInput } from "./inputs.ts";
import { pullSource, type Source } from "./sources.ts";
import { handOver, own } from "./wait.ts";

type Layout = Pick<Content, "plan" | "focus">;

/** Stores a review for the person, and gives the result for the tool to return. */
export async function launch(call: Call, source: Source, input: LaunchInput, layout: Layout): Promise<object> {
  const { files, title, ...origin } = source;
  if (files.length === 0)
    return { status: "empty", reasons: [{ code: "empty", detail: "There is no change to show." }] };

  const { comments = [] } = input;
  const placed = comments.map((comment, index) => placeNote(files, `prefilled-${index}`, comment));
  const notes = placed.filter((note) => typeof note !== "string");
  const { content, unmatched: missed } = contentOf(source, layout);
  const unmatched = [
    ...placed.flatMap((why, index) => (typeof why === "string" ? [`comments[${index}] was left out: ${why}.`] : [])),
    ...missed.map((place) => `${quote(place)} matches no line that an earlier step has not shown.`),
  ];

  const digest = await sha256(JSON.stringify([origin, await sha256(content), notes]));
  const opening = { ...origin, title: input.title ?? title, agent: call.agent, digest };
  const { id, isNew } = await accountOf(call.env, call.agent).launches.open(opening, content, notes);

  const result = await handOver(call, id, { hasLink: !isNew, seconds: input.timeoutSeconds });
  return { ...result, unmatched: nonEmpty(unmatched) };
}

/** Takes up a saved review again, on the pull request's present head. */
export async function reopen(call: Call, continuation: string, input: LaunchInput): Promise<object> {
  const [id = ""] = continuation.split(".");
  const { launches } = accountOf(call.env, call.agent);
  const saved = await own(call, id, (await launches.get(id))?.launch);

  if (!isOver(saved) && (!saved.ending || continuation === continuationOf(saved))) {
    await launches.resume(id, { answered: true });
    await followHead(call, saved);
  }

  return handOver(call, id, { hasLink: true, seconds: input.timeoutSeconds });
}

export async function followHead(call: Call, { id, repo, pull }: Launch): Promise<void> {
  if (!repo || !pull) return;

  const { ref, object } = await call.pull({ repo: repo.name, pr: pull.number });
  if ((await object.human.outline(ref, { read: true })).headSha === pull.headSha) return;

  const { launches } = accountOf(call.env, call.agent);
  const { plan }: Layout = JSON.parse((await launches.content(id)) ?? "{}");
  await launches.moveTo(id, contentOf(await pullSource(call, ref), { plan }).content);
}

function contentOf({ files, pull }: Source, { plan, focus }: Layout): { content: string; unmatched: string[] } {
  const { steps, unmatched = [] } = plan ? buildStory(files, plan) : {};
  const content: Content = { headSha: pull?.headSha, files, plan, steps, focus };

  return { content: JSON.stringify(content), unmatched };
}

/** Pi, the bridge and the CLI take `workspace` out before a call gets here. */
export function refuseWorkspace({ workspace }: LaunchInput, instead: string): void {
  if (workspace !== undefined) throw noCheckout(instead);
}

export function noCheckout(instead: string): Problem {
  return new Problem("input", `Only Pi, the bridge (pullwire mcp) and the CLI can read a checkout. Here, ${instead}.`);
}
