import type { Call } from "../../api/call.ts";
import { commandIn } from "../../core/bots.ts";
import { Problem } from "../../core/problem.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";
import { type Note, notesOf } from "../rules/draft.ts";
import type { Ending, Launch } from "../rules/launch.ts";
import { flawOf, reviewOfNotes } from "../rules/own-review.ts";

/** Ends or pauses a review. `call` is the person's, and `revision` is the draft that they had in front of them. */
export async function finish(call: Call, { id, repo, pull }: Launch, revision: number, ending: Ending): Promise<void> {
  const { launches } = accountOf(call.env, call.agent);
  if (ending.how === "sent" || ending.how === "closed") return launches.finish(id, revision, ending);
  if (!repo || !pull) throw new Problem("input", "This is not a pull request. Send the notes to your agent instead.");
  if (!("verdict" in ending)) return launches.finish(id, revision, ending);

  const { draft } = await launches.check(id, revision);
  const review = reviewOfNotes(notesOf(draft), pull.headSha, ending.verdict);
  const flaw = flawOf(review) ?? prefilledOrder(notesOf(draft));
  if (flaw) throw new Problem("input", flaw);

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
