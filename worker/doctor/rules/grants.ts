import { list } from "../../core/text.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";
import needs from "./needs.json" with { type: "json" };

/** What an App asks for, or what an account has let it have. */
export interface Grants {
  permissions: Record<string, string | undefined>;
  events: string[];
}

export interface AppFacts extends Grants {
  slug: string;
  installations: number;
  settingsUrl: string;
  installUrl: string;
}

export interface InstallationFacts extends Grants {
  account: string;
  onOrganization: boolean;
  suspended: boolean;
  settingsUrl: string;
}

type Need = (typeof needs.permissions)[number];

const LEVELS = ["read", "write", "admin"];

function rank(level: string | undefined): number {
  return LEVELS.indexOf(level ?? "none");
}

function lackingPermissions({ permissions }: Grants, wanted: Need[]): string[] {
  return wanted
    .filter(({ name, level, withoutGateCheck = level }) => rank(permissions[name]) < rank(withoutGateCheck))
    .map(({ title, level }) => `${title} (${level})`);
}

function lackingEvents(given: string[], wanted: Need[]): string[] {
  return wanted.flatMap(({ events }) => events).filter((event) => !given.includes(event));
}

/** The events that a plain webhook could send, and does not. */
export function lackingHookEvents(given: string[], onOrganization: boolean): string[] {
  if (given.includes("*")) return [];

  const lacking = lackingEvents(given, needs.permissions);
  return onOrganization ? lacking : lacking.filter((event) => !needs.organizationEvents.includes(event));
}

export function checkApp({ slug, installations, installUrl }: AppFacts): Finding {
  if (installations === 0) return fail("App", `${slug} is installed nowhere`, `Install it at ${installUrl}`);

  return ok("App", `GitHub accepts the key of ${slug}`);
}

export function checkPermissions(app: AppFacts): Finding {
  const page = `${app.settingsUrl}/permissions`;

  const lacking = lackingPermissions(app, needs.permissions);
  const fix = `Grant that at ${page}, then accept the change in the installation's settings.`;
  if (lacking.length > 0) return fail("permissions", `the App lacks ${lacking.join(", ")}`, fix);

  const spare = Object.entries(app.permissions)
    .filter(([name, level]) => rank(level) > rank(needs.permissions.find((need) => need.name === name)?.level))
    .map(([name, level]) => `${name} (${level})`);
  if (spare.length > 0)
    return warn("permissions", `the App has more than it uses: ${list(spare)}`, `Lower that at ${page}`);

  const forGateCheck = needs.permissions.find(({ name, level }) => rank(app.permissions[name]) < rank(level));
  if (forGateCheck) {
    const detail = `the App lacks ${forGateCheck.title} (${forGateCheck.level}), which only gateCheck needs`;
    return warn("permissions", detail, fix);
  }

  return ok("permissions", "the App has those that it needs, and no more");
}

export function checkEvents(app: AppFacts): Finding {
  const lacking = lackingEvents(app.events, needs.permissions);
  if (lacking.length === 0) return ok("events", "the App subscribes to all that it needs");

  return fail(
    "events",
    `the App does not subscribe to ${lacking.join(", ")}`,
    `Subscribe at ${app.settingsUrl}/permissions`,
  );
}

/** An installation keeps what it was granted until an owner accepts what the App has asked for since. */
export function checkInstallation(installation: InstallationFacts): Finding {
  const { account, onOrganization, settingsUrl } = installation;
  if (installation.suspended)
    return fail("installation", `it is suspended on ${account}`, `Unsuspend it at ${settingsUrl}`);

  const wanted = needs.permissions.filter(
    ({ name }) => onOrganization || !needs.organizationPermissions.includes(name),
  );
  const lacking = [...lackingPermissions(installation, wanted), ...lackingEvents(installation.events, wanted)];
  if (lacking.length === 0) return ok("installation", `${account} has granted all that is needed`);

  const fix = `Once the App asks for that, an owner accepts it at ${settingsUrl}`;
  return fail("installation", `${account} has not granted ${lacking.join(", ")}`, fix);
}
