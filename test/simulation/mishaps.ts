import { admitGuest } from "./world.ts";

function loseAccess({ stack, repo }) {
  return stack.alice.rest(`DELETE /repos/${repo.name}/collaborators/mallory`);
}

/** What goes wrong for a round. */
export const mishaps = [
  ({ stack }) => stack.faults({ dropWebhooks: 0.5, duplicateWebhooks: 0.5, reorderWebhooks: 0.5, latencyMs: 20 }),
  ({ stack }) => stack.faults({ dropWebhooks: 1 }),
  ({ stack }) => stack.faults({ failRequests: 0.25, reorderWebhooks: 0.5, latencyMs: 20 }),
  ({ stack }) => stack.faults({ loseResponses: 0.6, dropWebhooks: 0.3, latencyMs: 40 }),
  ({ stack }) => stack.faults({ loseResponses: 0.4, failRequests: 0.1, webhookDelayMs: 300 }),
  ({ stack, random }) => stack.faults({ rateLimited: random.chance(0.4), latencyMs: 60 }),
  ({ stack }) => stack.faults({ latencyMs: 300 }),
  // An object in the middle of a long call cannot be evicted. The restart below is what ends those.
  ({ stack }) => stack.evict().catch((error) => /active references/.test(error) || Promise.reject(error)),
  ({ stack }) => stack.restart(),
  loseAccess,
  admitGuest,
];

function setFaults(faults) {
  return ({ stack }) => stack.faults(faults);
}

function spendBudget(account, resource) {
  return ({ stack }) => stack.sandbox.spendBudget(account, resource);
}

/** What goes wrong for an hour, on the moved clock. Unless it `stopsReads`, reports must still come. */
export const outages = [
  { name: "GitHub is down", begin: setFaults({ failRequests: 1, dropWebhooks: 1 }), stopsReads: true },
  { name: "GitHub's API is down", begin: setFaults({ failRequests: 1 }), stopsReads: true },
  { name: "the App's GraphQL budget is spent", begin: spendBudget("acme", "graphql"), stopsReads: true },
  { name: "the App's REST budget is spent", begin: spendBudget("acme", "core") },
  { name: "the author's GraphQL budget is spent", begin: spendBudget("alice", "graphql") },
  { name: "the author's REST budget is spent", begin: spendBudget("alice", "core") },
];
