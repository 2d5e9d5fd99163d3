import { z } from "zod";
import type { Call } from "../../api/call.ts";
import { commandIn } from "../../core/bots.ts";
import { strictObject } from "../../core/input.ts";
import { nonEmpty } from "../../core/lists.ts";
import { Problem } from "../../core/problem.ts";
import { sha256 } from "../../core/secrets.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";
import { pathInput, placeNote, prefillInput } from "../rules/anchors.ts";
import { type Note, notesOf } from "../rules/draft.ts";
import { type Content, continuationOf, type Ending, isOver, type Launch } from "../rules/launch.ts";
import { reviewOfNotes, whyInvalid } from "../rules/own-review.ts";
import { buildStory } from "../rules/story.ts";
import { ownedByAgent } from "./access.ts";
import { pullSource, type Source } from "./sources.ts";
import { handOver } from "./wait.ts";

export const stepsInput = z
  .array(
    strictObject({
      text: z.string().max(2000).describe("A sentence on what this step does"),
      files: z.array(pathInput).min(1).max(100).describe("Paths, or path:10-40 for those lines"),
    }),
  )
  .max(200);

/** What every tool that opens a review takes. */
export const launchInput = {
  comments: z.array(prefillInput).max(500).optional().describe("Notes to prefill"),
  workspace: z
    .string()
    .optional()
    .describe("The checkout, through Pi, the bridge or the CLI. Default: the working directory"),
  title: z.string().max(300).optional(),
  uploads: z
    .array(strictObject({ path: pathInput, text: z.string().optional() }))
    .optional()
    .describe("Whole files that are not on GitHub"),
  timeoutSeconds: z.number().min(0).optional(),
};

export type LaunchInput = z.output<z.ZodObject<typeof launchInput>>;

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

/** Reopens a saved review on the pull request's current head. */
export async function reopen(call: Call, continuation: string, input: LaunchInput): Promise<object> {
  const [id = ""] = continuation.split(".");
  const { launches } = accountOf(call.env, call.agent);
  const saved = await ownedByAgent(call, id, (await launches.get(id))?.launch);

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

/** Ends or pauses a review. `call` is the person's, and `revision` is the draft that they had in front of them. */
export async function finish(call: Call, { id, repo, pull }: Launch, revision: number, ending: Ending): Promise<void> {
  const { launches } = accountOf(call.env, call.agent);
  if (ending.how === "sent" || ending.how === "closed") return launches.finish(id, revision, ending);
  if (!repo || !pull) throw new Problem("input", "This is not a pull request. Send the notes to your agent instead.");
  if (!("verdict" in ending)) return launches.finish(id, revision, ending);

  const { draft } = await launches.check(id, revision);
  const review = reviewOfNotes(notesOf(draft), pull.headSha, ending.verdict);
  const invalid = whyInvalid(review) ?? prefilledOrder(notesOf(draft));
  if (invalid) throw new Problem("input", invalid);

  const { ref, object } = await call.pull({ repo: repo.name, pr: pull.number });
  const { headSha } = await object.human.outline(ref, { read: true });
  const moved = new Problem(
    "refused",
    "The pull request has new commits. Load them, then finish: your notes are kept.",
  );
  if (headSha !== pull.headSha) throw moved;
  if (ending.how === "polish") return launches.finish(id, revision, ending);

  const posted = await object.human.post(ref, call.agent, review);
  if (!posted) throw moved;
  await launches.end(id, { ...ending, url: posted.url });
}

/** A note that the person has not touched is still the agent's text, and easily overlooked in a long review. */
function prefilledOrder(notes: Note[]): string | undefined {
  const untouched = notes.filter(({ kind, prefilled }) => prefilled && kind !== "DISCUSS");
  const command = commandIn(untouched.flatMap(({ body, replacement = "" }) => [body, replacement]).join("\n"));

  return (
    command &&
    `A bot could take ${quote(command.trim())}, in a note of your agent's, as your order. Edit or delete that note.`
  );
}
