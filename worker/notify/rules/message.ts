import type { Capacity } from "../../core/people.ts";
import { count, list, sameName } from "../../core/text.ts";
import { WHY_YOU } from "./inbox.ts";
import type { Need } from "./need.ts";

const TITLE_LENGTH = 100;
const WHAT_LENGTH = 200;

const WHY_THEM: Record<Capacity, string> = {
  reviewer: "reviewer",
  "requested-changes": "asked for changes",
  "agent-owner": "agent's owner",
  "reviewer-owner": "reviewer",
  author: "author",
  maintainer: "maintainer",
};

export interface Message {
  type: "needs.begun" | "needs.digest" | "channel.test";
  /** In the order in which they are shown. */
  needs: Need[];
  /** The deployment's address. */
  origin: string;
  /** Whether a repository's team reads it, and not one person. */
  isForTeam: boolean;
}

/** A link, and what follows it. Neither holds markup, so each service must show both as they are. */
export interface Line {
  label: string;
  url: string;
  text: string;
}

/** An act of someone's agent is not their own: that is how the turn passes to them. */
export function isOwnAct({ by, people }: Need): boolean {
  return by !== undefined && people.length > 0 && people.every(({ login }) => sameName(login, by));
}

/** Leaves out what would break the line, or turn the text after it around. */
function oneLine(text: string, length: number): string {
  const characters = [...text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim()];

  return (characters.length > length ? `${characters.slice(0, length).join("")}…` : characters.join("")).toWellFormed();
}

function forWhom({ people, team }: Need): string {
  if (team) return `For the team ${team}`;

  const groups = [...Map.groupBy(people, ({ why }) => why)].map(
    ([why, group]) => `${list(group.map(({ login }) => login))} (${WHY_THEM[why]})`,
  );

  return `For ${groups.join(" and ") || "a maintainer"}`;
}

function lineOf(need: Need, { origin, isForTeam }: Message): Line {
  const { repo, number, title, what, people, path } = need;
  const place = repo && number ? `${repo.name}#${number}` : repo?.name;
  const why = !isForTeam && people[0] ? WHY_YOU[people[0].why] : forWhom(need);
  const subject = title ? ` “${oneLine(title, TITLE_LENGTH)}”` : "";

  return { label: place ?? "Pullwire", url: origin + path, text: `${subject}: ${oneLine(what, WHAT_LENGTH)}. ${why}.` };
}

/** One line for each of the first `most` needs. A digest, or a message that is cut, opens with a link to them all. */
export function linesOf(message: Message, most: number): Line[] {
  const { type, needs, origin, isForTeam } = message;
  const url = origin + (isForTeam ? `/?${new URLSearchParams({ repo: needs[0]?.repo?.name ?? "" })}` : "/inbox");
  const whom = isForTeam ? "a person" : "you";

  if (type === "channel.test") {
    return [{ label: "Pullwire", url: origin, text: `: This is a test. Work that needs ${whom} will show here.` }];
  }

  const lines = needs.slice(0, most).map((need) => lineOf(need, message));
  const isCut = lines.length < needs.length;
  if (type === "needs.begun" && !isCut) return lines;

  const waiting = `${type === "needs.digest" ? "Still waiting" : "Now waiting"} for ${whom}`;
  const text = `: ${count(needs.length, "item")}.${isCut ? ` The first ${lines.length}:` : ""}`;
  return [{ label: waiting, url, text }, ...lines];
}
