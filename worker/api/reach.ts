import { z } from "zod";
import type { Tool } from "./tool.ts";

/** A tool's name and the word after it, which may be one of its actions. */
const MENTION = /\b([a-z]+(?:_[a-z]+)+)\b(?= (\w+)|)/g;
const SENTENCE_BREAK = /(?<=\.) (?=[A-Z])/;

const withNext = z.looseObject({ next: z.string() });

interface Reach {
  all: readonly Tool[];
  /** The caller's, each with the actions that it may use. */
  own: readonly Tool[];
  isJob: boolean;
}

function hasAction(tool: Tool, action: string | undefined): boolean {
  return tool.input.shape.action?.safeParse(action).success ?? false;
}

function lackedIn(text: string, { all, own }: Reach): Tool[] {
  return [...text.matchAll(MENTION)].flatMap(([, name, word]) => {
    const [whole, held] = [all, own].map((tools) => tools.find((tool) => tool.name === name));

    return whole && (!held || (hasAction(whole, word) && !hasAction(held, word))) ? whole : [];
  });
}

/** The result, with a `next` that sends the caller to no tool which it lacks. */
export function withinReach(result: unknown, reach: Reach): unknown {
  const next = withNext.safeParse(result).data?.next ?? "";
  const toolsets = new Set(lackedIn(next, reach).map(({ toolset }) => toolset));
  if (toolsets.size === 0) return result;

  const kept = next.split(SENTENCE_BREAK).filter((sentence) => lackedIn(sentence, reach).length === 0);
  const instead = reach.isJob
    ? "End your turn once your job is done."
    : `To go on, ask your user to turn on the toolset ${[...toolsets].join(" and ")}.`;

  return Object.assign({}, result, { next: [...kept, instead].join(" ") });
}
