const prefixes = {
  User: "U",
  Bot: "BOT",
  Organization: "O",
  Team: "T",
  App: "A",
  Installation: "IN",
  Repository: "R",
  Ref: "REF",
  GitObject: "G",
  Commit: "C",
  StatusCheckRollup: "SCR",
  Activity: "PSH",
  Label: "LA",
  Milestone: "MI",
  Issue: "I",
  PullRequest: "PR",
  PullRequestStack: "S",
  IssueComment: "IC",
  Reaction: "REA",
  PullRequestReview: "PRR",
  PullRequestReviewComment: "PRRC",
  PullRequestReviewThread: "PRRT",
  ReviewRequest: "RR",
  TimelineItem: "TI",
  CheckRun: "CR",
  CheckSuite: "CS",
  StatusContext: "SC",
  Workflow: "W",
  WorkflowRun: "WFR",
  Ruleset: "RRS",
  BranchProtectionRule: "BPR",
  MergeQueueEntry: "MQE",
};

export type NodeType = keyof typeof prefixes;

export const nodeId = (type: NodeType, id: number | string): string =>
  `${prefixes[type]}_${Buffer.from(`sandbox:${id}`).toString("base64url")}`;

/** What a node id was made from, if it is of this type. */
export function nodeKey(type: NodeType, id: string): string | undefined {
  const key = Buffer.from(id.slice(prefixes[type].length + 1), "base64url")
    .toString()
    .replace("sandbox:", "");
  return nodeId(type, key) === id ? key : undefined;
}

export const rowId = (type: NodeType, id: string): number | undefined => Number(nodeKey(type, id)) || undefined;
