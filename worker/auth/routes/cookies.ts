import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import type { Config } from "../../core/config.ts";
import { seal, sha256, unseal } from "../../core/secrets.ts";
import { MINUTE, SECOND } from "../../core/time.ts";

/** Only a local server speaks plain HTTP. Its cookies go to every port of the host, so the name tells them apart. */
export function cookieName(c: Context, purpose: string): string {
  const { protocol, port } = new URL(c.req.url);

  return protocol === "https:" ? `__Host-pullwire-${purpose}` : `pullwire-${purpose}-${port}`;
}

export function readCookie(c: Context, purpose: string): string | undefined {
  return getCookie(c, cookieName(c, purpose));
}

export function writeCookie(c: Context, purpose: string, value: string, life: number): void {
  const name = cookieName(c, purpose);
  const secure = name.startsWith("__Host-");

  setCookie(c, name, value, { secure, httpOnly: true, sameSite: "Lax", path: "/", maxAge: life / SECOND });
}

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
