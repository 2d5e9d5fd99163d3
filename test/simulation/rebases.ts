import { expect } from "vitest";
import { readCommit } from "./ci.ts";

/** The policy lets this file merge only with a person's approval. */
export const FOR_PEOPLE = "src/for-people.ts";

async function contentAt(world, { file }, sha) {
  return (await readCommit(world, sha)).files.get(file);
}

/** Half of the rebases slip in a change of the same size, which only a comparison of the diffs can find. */
export async function rebase({ stack, random, unique }, { api, pull, file, parent, obstacles }) {
  if (parent) return;

  const { content } = await stack.alice.rest(`GET ${api}/contents/${file}`, { ref: pull.branch });
  const text = random.chance(0.5) ? Buffer.from(content, "base64").toString() : `${unique()}\n`;

  // A doubt about the diff ends a hold as a change does.
  await obstacles.end(["workflow", "hold"], () => pull.rebase({ [file]: text }));
  await obstacles.begin("ci", () => pull.check("test", "in_progress"));
}

/** Agents' reviews have a body, and bob's own have none. */
export async function approvalFollowedTheDiff(world, subject, { truth, row }) {
  if (subject.file !== FOR_PEOPLE || subject.mergedByHand) return;

  const reviews = await world.stack.alice.rest(`GET ${subject.api}/pulls/${truth.number}/reviews`, { per_page: 100 });
  const approvals = reviews.filter(({ state, body }) => state === "APPROVED" && !body);
  const [atHead, ...approved] = await Promise.all(
    [truth.head.sha, ...approvals.map(({ commit_id }) => commit_id)].map((sha) => contentAt(world, subject, sha)),
  );
  const blockers = row?.blockers.map(({ code }) => code) ?? [];

  if (truth.merged) expect(approved, "the contents that a person approved").toContain(atHead);
  expect(blockers, "its blockers").not.toContain("comparing");
  if (approved.length > 0 && truth.state === "open")
    expect(blockers.includes("approval-lost"), "whether the approval is lost").toBe(approved.at(-1) !== atHead);
}
