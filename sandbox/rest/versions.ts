import { Refusal, Unimplemented } from "../errors.ts";

/** GitHub's default, and the one whose shapes the sandbox has. */
const PLAYED = "2022-11-28";
const NEWEST = "2026-03-10";

/** Here alone, GitHub's `errors` is a text and not a list. */
class UnknownVersion extends Refusal {
  override get body(): object {
    return { ...super.body, message: "Bad Request", errors: this.message };
  }
}

export function checkVersion(version = PLAYED): void {
  if (version === PLAYED) return;
  if (version === NEWEST) throw new Unimplemented(`version ${version} of the REST API`);

  const said = `The version you specified in the "X-GitHub-API-Version" request header, "${version}", is not a supported version.`;
  const known = `The following versions are currently supported: "${NEWEST}" (most recent) and "${PLAYED}".`;
  throw new UnknownVersion(400, `${said} ${known}`);
}
