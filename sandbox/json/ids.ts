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
  Activity: "PSH",
  Label: "LA",
  Milestone: "MI",
  Issue: "I",
  PullRequest: "PR",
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

/** The row that a node id names, if it is of this type. */
export function rowId(type: NodeType, id: string): number | undefined {
  const decoded = Buffer.from(id.slice(prefixes[type].length + 1), "base64url").toString();
  const row = Number(decoded.replace("sandbox:", ""));
  return nodeId(type, row) === id ? row : undefined;
}
