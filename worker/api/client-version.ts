import lessThan from "semver/functions/lt.js";
import manifest from "../../package.json" with { type: "json" };

/** `pullwire-client` is the package that this server gives out. 0.1.0 named no version. */
const USER_AGENT = /^pullwire(?<clientOnly>-client)?(?:\/(?<version>\d{1,6}\.\d{1,6}\.\d{1,6}))?$/;

/** npm 12 installs from an address only when it is told to. The package has no dependencies that this would let in. */
export function installCommand(origin: string): string {
  return `npm install --global --allow-remote=all ${origin}/pullwire.tgz`;
}

/** What to tell one of our clients that is older than this server. It is the server that knows how to update it. */
export function updateAdvice(userAgent: string | undefined, origin: string): string | undefined {
  const client = USER_AGENT.exec(userAgent ?? "")?.groups;
  const version = client?.version ?? "0.1.0";
  if (!client || !lessThan(version, manifest.version, { loose: true })) return undefined;

  return [
    `This machine has Pullwire ${version}, and the server has ${manifest.version}.`,
    `To update, run \`${installCommand(origin)}\`, then \`pullwire connect <host>\`.`,
    ...(client.clientOnly ? [] : ["To keep `serve` and `deploy`, install the newer full package instead."]),
  ].join(" ");
}

/** The tools with which an agent begins its work. On every result, the advice would only cost tokens. */
const FIRST_CALLS = ["pr_status", "pr_monitor", "review_list"];

/** Nobody reads what a bridge prints, so its user hears of an update from the model. */
export function withUpdateAdvice(tool: string, result: unknown, advice: string | undefined): unknown {
  if (!advice || !FIRST_CALLS.includes(tool)) return result;

  return Object.assign({}, result, { update: `Tell your user, once: ${advice}` });
}
