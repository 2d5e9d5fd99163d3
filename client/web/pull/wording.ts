import type { PullDetail, Reason } from "../../../worker/contract.ts";
import { sentence } from "../format.ts";

type Obstacle = PullDetail["blockers"][number];

/** In place of the details that name a tool. */
const DETAILS: Partial<Record<Reason["code"], string>> = {
  behind: "The branch must be brought up to date with its base",
  held: "This head was marked as not ready",
};

export function detailFor({ code, detail }: Reason): string {
  return DETAILS[code] ?? sentence(detail);
}

const ADVICE: Partial<Record<Reason["code"], string>> = {
  "base-ended": "It needs another base, and a rebase onto that.",
  "ci-failing": "It needs a fix, or another run if the check is flaky.",
  conflict: "The base has to be merged in, or the branch rebased.",
  draft: "It leaves draft when its author is done.",
  feedback: "Each comment needs a reply.",
  held: "A push ends the hold, as does the agent's word that it is done.",
  "queue-failed": "It needs a fix on top of today's base.",
  "review-rounds-spent": "Overrule or accept each finding below, or allow another round.",
  truncated: "Pullwire cannot judge it, so check it on GitHub.",
};

/** A blocker's `next` is an instruction to a model, and is never shown. */
export function adviceFor({ code, who }: Obstacle): string | undefined {
  if (code === "ci-pending" && who === "person") return "Approve the workflow runs on GitHub.";
  if (code === "review-blocker" && who !== "reviewer") return "Each needs a fix, or a person's decision below.";

  return ADVICE[code];
}

const PARTIES = { person: "A maintainer", nobody: "", author: "Author", reviewer: "Reviewer", ci: "CI" };

export function partyOf({ who, people = [] }: Obstacle): string {
  return people.join(", ") || PARTIES[who];
}

export function afterReady({ turn: { who, people = [] }, queue }: PullDetail): string {
  if (who === "person") return `It waits for ${people.join(" or ") || "a maintainer"}.`;

  return queue ? "It is in the merge queue." : "It is set to merge by itself.";
}
