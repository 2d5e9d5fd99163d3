/** The Worker's variables and secrets. Any can be absent, until `missingSettings` says otherwise. */
export interface Config {
  GITHUB_URL?: string;
  GITHUB_WEBHOOK_SECRET?: string;
  ENCRYPTION_KEY?: string;
  GITHUB_APP_ID?: string;
  GITHUB_APP_PRIVATE_KEY?: string;
  GITHUB_CLIENT_ID?: string;
  GITHUB_CLIENT_SECRET?: string;
  /** Stands in for the App where there is none. */
  GITHUB_TOKEN?: string;
  SWEEP_SECONDS?: string | number;
  AGENT_CALLS_PER_MINUTE?: string | number;
  AGENT_GITHUB_REQUESTS_PER_HOUR?: string | number;
}

const ALWAYS = ["GITHUB_WEBHOOK_SECRET", "ENCRYPTION_KEY"] as const;
const FOR_AN_APP = ["GITHUB_APP_ID", "GITHUB_APP_PRIVATE_KEY", "GITHUB_CLIENT_ID", "GITHUB_CLIENT_SECRET"] as const;

export function usesApp(config: Config): boolean {
  return Boolean(config.GITHUB_APP_ID) || !config.GITHUB_TOKEN;
}

export function appIdOf(config: Config): number | undefined {
  return usesApp(config) ? Number(config.GITHUB_APP_ID) : undefined;
}

export function missingSettings(config: Config): string[] {
  const needed = usesApp(config) ? [...ALWAYS, ...FOR_AN_APP] : ALWAYS;

  return needed.filter((name) => !config[name]);
}

export function githubUrl(config: Config): URL {
  return new URL(config.GITHUB_URL || "https://github.com");
}

export function sweepInterval(config: Config): number {
  return (Number(config.SWEEP_SECONDS) || 60) * 1000;
}
