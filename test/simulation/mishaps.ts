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

function spendBudget(account, resource) {
  return ({ stack }) => stack.sandbox.spendBudget(account, resource);
}

/** What goes wrong for an hour, on the moved clock. */
export const outages = {
  "GitHub is down": ({ stack }) => stack.faults({ failRequests: 1, dropWebhooks: 1 }),
  "GitHub's API is down": ({ stack }) => stack.faults({ failRequests: 1 }),
  "the App's REST budget is spent": spendBudget("acme", "core"),
  "the App's GraphQL budget is spent": spendBudget("acme", "graphql"),
  "the author's REST budget is spent": spendBudget("alice", "core"),
  "the author's GraphQL budget is spent": spendBudget("alice", "graphql"),
};
