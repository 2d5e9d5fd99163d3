const NEXT_START = "Tell your user, and start it again once that is put right.";

/** Why a monitor or a watch ends before its time, and what its agent should do. */
const ENDINGS = {
  "no-access": `this agent can no longer see its repository, which may have been moved or removed from Pullwire. ${NEXT_START}`,
  "signed-out": `GitHub no longer accepts this agent's sign-in. ${NEXT_START}`,
  "read-only": `this agent's person, or its GitHub token, may no longer write to its repository. ${NEXT_START}`,
  narrowed: "this agent was given a token with fewer rights. Start it again if that token allows it.",
  archived: "its repository was archived. Nothing more can happen there, so tell your user.",
};

export type Ending = keyof typeof ENDINGS;

export interface Ended {
  kind: string;
  ref?: string;
  number?: number;
}

/** It names no repository, since the agent may no longer see that. */
export function endingText({ kind, ref, number }: Ended, why: Ending): string {
  const what = kind === "watch" ? "[Watch] The watch" : "[PR Monitor] The monitor";
  const which = number ? `on pull request #${number} (${ref})` : ref;

  return `${what} ${which} has ended: ${ENDINGS[why]}`;
}
