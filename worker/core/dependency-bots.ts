const DEPENDENCY_BOTS = ["dependabot", "renovate"] as const;

export type DependencyBot = (typeof DEPENDENCY_BOTS)[number];

/** One name for REST's `dependabot[bot]`, GraphQL's `dependabot` and the `app/dependabot` that `gh` prints. */
export function botName(spelling: string): string {
  return spelling
    .trim()
    .toLowerCase()
    .replace(/^app\/|\[bot\]$/g, "");
}

export function dependencyBot(actor: { login: string; bot: boolean }): DependencyBot | undefined {
  return actor.bot ? DEPENDENCY_BOTS.find((name) => name === botName(actor.login)) : undefined;
}
