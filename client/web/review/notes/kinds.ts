import type { Note } from "../../../../worker/contract.ts";

interface Kind {
  value: Note["kind"];
  label: string;
  tone: string;
  prompt: string;
}

export const KINDS: Record<Note["kind"], Kind> = {
  COMMENT: { value: "COMMENT", label: "Comment", tone: "accent", prompt: "Ask for a change, or say what you think" },
  MODIFY: { value: "MODIFY", label: "Modify", tone: "green", prompt: "Say why (optional)" },
  DISCUSS: {
    value: "DISCUSS",
    label: "Discuss",
    tone: "amber",
    prompt: "Ask your agent. It edits nothing, and this is never posted",
  },
};
