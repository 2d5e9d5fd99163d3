/** What a caller is to do when its merge has not happened, by the result's status. */
export const afterMerging = {
  enqueued: "It has not merged yet. Leave its branch alone: a report says how it ends.",
  proposed: "Any reasons must be gone before it can merge this way. Without any, wait for a person to merge it.",
  approved: "It is approved, and not merged. Call again once the reasons are gone.",
  blocked: "It has not merged. Call again once the reasons are gone, or tell your user.",
  "not-eligible": "This tool cannot merge it. Tell your user why.",
};
