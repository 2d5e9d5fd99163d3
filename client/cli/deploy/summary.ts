import { table } from "../output.ts";
import type { Credentials } from "./draft.ts";
import { EVENTS, ORGANIZATION_EVENTS } from "./needs.ts";

/** The addresses, and what is left for the person to do. `credentials` are those that this set-up made. */
export function summary(url: string, usesApp: boolean, credentials: Credentials | undefined): string {
  const login = `pullwire login ${url}${usesApp ? "" : " --with-token"}`;
  const addresses = table([
    ["", "MCP", `${url}/mcp`],
    ["", "Dashboard", usesApp ? `${url}/` : `${url}/ (\`pullwire dashboard\` signs you in)`],
  ]);

  return [
    credentials ? "Pullwire is deployed." : "Pullwire is upgraded, and has kept its secrets.",
    addresses,
    ...(credentials && !usesApp ? webhookAdvice(url, credentials.secrets.GITHUB_WEBHOOK_SECRET) : []),
    `Sign in with \`${login}\`, then check the whole chain with \`pullwire doctor\`.`,
  ].join("\n\n");
}

function webhookAdvice(url: string, secret: string): string[] {
  return [
    "Add this webhook to each repository, or once to the organisation. The secret is not shown again.",
    table([
      ["", "Payload URL", `${url}/webhook`],
      ["", "Content type", "application/json"],
      ["", "Secret", secret],
      ["", "Events", EVENTS.filter((event) => !ORGANIZATION_EVENTS.includes(event)).join(", ")],
      ["", "For an organisation also", ORGANIZATION_EVENTS.join(", ")],
    ]),
  ];
}
