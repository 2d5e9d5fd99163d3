import type { PullDetail, Reason } from "../../../worker/contract.ts";
import { sentence } from "../format.ts";

type Obstacle = PullDetail["blockers"][number];

/** In place of the details that name a tool. */
const DETAILS: Partial<Record<Reason["code"], string>> = {
  behind: "The branch must be brought up to date with its base",
  held: "This head was marked as not ready",
};

/** These begin with a login, which keeps its case. */
const NAMING: Reason["code"][] = ["changes-requested", "frozen"];

export function detailFor({ code, detail }: Reason): string {
  return DETAILS[code] ?? (NAMING.includes(code) ? detail : sentence(detail));
}

const PARTIES = { person: "A maintainer", nobody: "", author: "Author", reviewer: "Reviewer", ci: "CI" };

export function partyOf({ who, people = [] }: Obstacle): string {
  return people.join(", ") || PARTIES[who];
}
