import { z } from "zod";
import type { Tool } from "./tool.ts";

/** A tool's name and the word after it, which may be one of its actions. */
const MENTION = /\b([a-z]+(?:_[a-z]+)+)\b(?= (\w+)|)/g;
const SENTENCE_BREAK = /(?<=\.) (?=[A-Z])/;

const NEXT_LINE = /(?<=\nNext: ).*$/;

/** The parts of a result that give advice. */
const adviceSchema = z.object({
  next: z.string().optional(),
  note: z.string().optional(),
  events: z.array(z.looseObject({ text: z.string() })).optional(),
});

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

function withoutLacked(text: string, reach: Reach): string[] {
  return text.split(SENTENCE_BREAK).filter((sentence) => lackedIn(sentence, reach).length === 0);
}

function stepWithin(next: string, reach: Reach): string {
  const toolsets = new Set(lackedIn(next, reach).map(({ toolset }) => toolset));
  if (toolsets.size === 0) return next;

  const instead = reach.isJob
    ? "End your turn once your job is done."
    : `To go on, ask your user to turn on the toolset ${[...toolsets].join(" and ")}.`;
  return [...withoutLacked(next, reach), instead].join(" ");
}

/** The result, with advice that sends the caller to no tool which it lacks. */
export function withinReach(result: unknown, reach: Reach): unknown {
  const advice = adviceSchema.safeParse(result).data;
  if (!advice) return result;

  const { next, note, events } = advice;
  const inReport = (text: string): string => text.replace(NEXT_LINE, (step) => stepWithin(step, reach));

  return Object.assign(
    {},
    result,
    next && { next: stepWithin(next, reach) },
    note && { note: withoutLacked(note, reach).join(" ") },
    events && { events: events.map((event) => ({ ...event, text: inReport(event.text) })) },
  );
}
