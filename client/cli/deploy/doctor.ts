import lessThan from "semver/functions/lt.js";
import type { Diagnosis, Finding } from "../../../worker/contract.ts";
import { currentRepo } from "../../local/adapters/target.ts";
import { Connection } from "../../local/connection.ts";
import { hasStatus, messageOf } from "../../local/errors.ts";
import { knownServer, loadSettings } from "../../local/settings.ts";
import { OUTSIDE_COLLABORATOR_HINT } from "../../local/sign-in.ts";
import { type CommonOptions, chosenAgent } from "../options.ts";
import { show, table } from "../output.ts";
import { manifest } from "../package.ts";
import { readHealth } from "./health.ts";

const TIMEOUT_MS = 45_000;

export async function doctor(repo: string | undefined, options: CommonOptions): Promise<void> {
  const findings = await examine(chosenAgent(options), repo);
  const ok = !findings.some(failed);

  show({ ok, findings }, options, () => describe(findings));
  if (!ok) process.exitCode = 1;
}

/** Without the server and a token that it takes, nothing behind them can be seen. */
async function examine(agent: string, repo: string | undefined): Promise<Finding[]> {
  const server = await examineServer(agent);
  if (failed(server)) return [server];

  const { connection, token } = await examineToken(agent);
  if (!connection) return [server, token];

  const behind = await Promise.all([ask(connection, "deployment", "/api/doctor"), examineRepository(connection, repo)]);
  return [server, token, ...behind.flat()];
}

async function examineServer(agent: string): Promise<Finding> {
  const check = "server";

  try {
    const url = knownServer(agent);
    if (!url)
      return { check, status: "fail", detail: "none is set", fix: "Run `pullwire login <url>`, or set PULLWIRE_URL." };

    const { ok, version, missing } = await readHealth(url);
    if (!ok) {
      const fix = "Run `pullwire deploy`, or store each with `wrangler secret put`.";
      return { check, status: "fail", detail: `${url} lacks ${missing.join(", ")}`, fix };
    }

    // A newer server says for itself how to update this command.
    const detail = `${url} runs ${version}`;
    if (!lessThan(version, manifest.version)) return { check, status: "ok", detail };

    const fix = "Upgrade the server with `pullwire deploy`, from the full package.";
    return { check, status: "warn", detail: `${detail}, and this command is ${manifest.version}`, fix };
  } catch (error) {
    const fix = "Check the address (PULLWIRE_URL, or the one given to `pullwire login`), and that the server runs.";
    return { check, status: "fail", detail: messageOf(error), fix };
  }
}

async function examineToken(agent: string): Promise<{ connection?: Connection; token: Finding }> {
  const check = "token";

  try {
    const connection = new Connection(loadSettings(agent));
    const { agent: name, scopes, repos } = await connection.identity();
    const detail = `${name} may ${scopes.join(", ")}${repos ? ` in ${repos.join(", ")}` : ""}`;

    return { connection, token: { check, status: "ok", detail } };
  } catch (error) {
    const fix = `${messageOf(error)} ${OUTSIDE_COLLABORATOR_HINT}`;
    return { token: { check, status: "fail", detail: `none works for the agent "${agent}"`, fix } };
  }
}

async function examineRepository(connection: Connection, named: string | undefined): Promise<Finding[]> {
  const check = "repository";
  const repo = named ?? (await currentRepo(connection, process.cwd()).catch(() => undefined));
  if (repo) return ask(connection, check, `/api/doctor/repository?${new URLSearchParams({ repo })}`);

  const detail = "none was named, so no last webhook, policy or API budget was checked";
  return [{ check, status: "warn", detail, fix: "Run `pullwire doctor owner/name`, or run it in a checkout." }];
}

async function ask(connection: Connection, check: string, path: string): Promise<Finding[]> {
  try {
    return (await connection.api<Diagnosis>(path, { timeoutMs: TIMEOUT_MS })).findings;
  } catch (error) {
    // The agent's token has just worked, so a 401 is GitHub's, and signing in again may be no cure.
    const fix = hasStatus(error, 401) ? "GitHub refused a credential. Fix what failed above." : messageOf(error);
    return [{ check, status: "fail", detail: "it could not be examined", fix }];
  }
}

function failed({ status }: Finding): boolean {
  return status === "fail";
}

function describe(findings: Finding[]): string {
  return table(
    findings.flatMap((finding) => [
      [finding.status, finding.check, finding.detail],
      ...(finding.status === "ok" ? [] : [["", "", `→ ${finding.fix}`]]),
    ]),
  );
}
