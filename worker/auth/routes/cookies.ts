import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { SECOND } from "../../core/time.ts";

/** Only a local server speaks plain HTTP. Its cookies go to every port of the host, so the name tells them apart. */
function spelling(c: Context, purpose: string): { name: string; secure: boolean } {
  const { protocol, port } = new URL(c.req.url);
  const secure = protocol === "https:";

  return { name: secure ? `__Host-pullwire-${purpose}` : `pullwire-${purpose}-${port}`, secure };
}

export function cookieName(c: Context, purpose: string): string {
  return spelling(c, purpose).name;
}

export function readCookie(c: Context, purpose: string): string | undefined {
  return getCookie(c, cookieName(c, purpose));
}

export function writeCookie(c: Context, purpose: string, value: string, life: number): void {
  const { name, secure } = spelling(c, purpose);

  setCookie(c, name, value, { secure, httpOnly: true, sameSite: "Lax", path: "/", maxAge: life / SECOND });
}

export function clearCookie(c: Context, purpose: string): void {
  writeCookie(c, purpose, "", 0);
}
