import type { BatchView, MemberState } from "../../../worker/contract.ts";
import type { Look } from "../ui/index.ts";

export const MEMBER_STATES: Record<MemberState, Look & { meaning: string }> = {
  waiting: { label: "Waiting", icon: "pending", tone: "neutral", meaning: "It waits for its turn to be tested." },
  testing: {
    label: "Testing",
    icon: "queue",
    tone: "blue",
    meaning: "CI is testing it with all that are ahead of it.",
  },
  searching: {
    label: "Suspect",
    icon: "search",
    tone: "amber",
    meaning: "Its batch failed, and the culprit is being found.",
  },
  conflicting: {
    label: "Conflicts",
    icon: "alert",
    tone: "amber",
    meaning: "It conflicts with one ahead, and waits until that one has landed or left.",
  },
  landing: { label: "Landing", icon: "merge", tone: "green", meaning: "It is about to be merged." },
  paused: { label: "Paused", icon: "pause", tone: "amber", meaning: "A maintainer has paused the queue." },
  stuck: { label: "Stuck", icon: "alert", tone: "red", meaning: "The queue cannot go on." },
};

export const BATCH_STATES: Record<BatchView["state"], Look> = {
  opening: { label: "Opening", icon: "pending", tone: "neutral" },
  running: { label: "Running", icon: "pending", tone: "blue" },
  stuck: { label: "Stuck", icon: "alert", tone: "red" },
  passed: { label: "Passed", icon: "passed", tone: "green" },
  failed: { label: "Failed", icon: "failed", tone: "red" },
};
