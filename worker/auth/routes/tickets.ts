import type { Config } from "../../core/config.ts";
import { seal, sha256, unseal } from "../../core/secrets.ts";
import { MINUTE } from "../../core/time.ts";

const LIFE = 10 * MINUTE;

/** Seals something for a trip through a browser. Only whoever knows the challenge's verifier can have it opened. */
export function writeTicket(config: Config, purpose: string, challenge: string, content: string): Promise<string> {
  return seal(config, `${purpose} ${challenge}`, JSON.stringify({ content, until: Date.now() + LIFE }));
}

export async function readTicket(
  config: Config,
  purpose: string,
  verifier: string,
  ticket: string,
): Promise<string | undefined> {
  const opened = await unseal(config, `${purpose} ${await sha256(verifier)}`, ticket);
  if (!opened) return undefined;

  const { content, until }: { content: string; until: number } = JSON.parse(opened);
  return Date.now() < until ? content : undefined;
}
