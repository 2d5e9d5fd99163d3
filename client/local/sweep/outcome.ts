const HEADINGS = {
  "needs-agent": "Needs an agent",
  "needs-person": "Needs a person",
  failed: "Failed",
  waiting: "Waiting",
  planned: "Planned",
  merged: "Merged",
  closed: "Closed",
};

export interface NextStep {
  state: keyof typeof HEADINGS;
  next: string;
  /** Set while it is in the merge queue. */
  queued?: boolean;
}

export interface Outcome extends NextStep {
  /** `owner/name#12` */
  pr: string;
  /** The steps taken, as `tool: status`. */
  done: string[];
}

/** It holds no title or other text from a pull request, so it can be handed to an agent. */
export function describeSweep(outcomes: Outcome[]): string {
  const sections = Object.entries(HEADINGS).flatMap(([state, heading]) => {
    const lines = outcomes.filter((outcome) => outcome.state === state).map(describeOutcome);
    return lines.length > 0 ? [[`${heading} (${lines.length})`, ...lines].join("\n")] : [];
  });

  return sections.join("\n\n") || "No pull request needs anything.";
}

function describeOutcome({ pr, next, done }: Outcome): string {
  return `  ${pr}  ${next}${done.length > 0 ? ` [${done.join(", ")}]` : ""}`;
}
