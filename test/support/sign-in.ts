import type { Stack } from "./stack.ts";

export const bearer = ({ token }: { token: string }) => ({ authorization: `Bearer ${token}` });
export const presenting = (token: string) => ({ authorization: `GitHub ${token}` });

const cookieOf = (response: Response): string => response.headers.getSetCookie()[0]?.split(";")[0] ?? "";

/** Sends a request such as `POST /api/tokens`, and follows no redirect. */
export async function send(stack: Stack, route: string, headers: Record<string, string>, body?: unknown) {
  const [method, path] = route.split(" ");
  const response = await fetch(stack.url + path, { method, headers, body: JSON.stringify(body), redirect: "manual" });
  const text = await response.text();

  return { status: response.status, headers: response.headers, text, json: text.startsWith("{") && JSON.parse(text) };
}

/** The headers of a browser that a link, got with this GitHub token, has signed in. */
export async function sessionWith(stack: Stack, githubToken: string) {
  const { json } = await send(stack, "POST /api/sign-in-links", presenting(githubToken), {});

  return { cookie: cookieOf(await fetch(json.url, { redirect: "manual" })), origin: stack.url };
}

/** Goes through GitHub's page for authorising the App, and gives Pullwire's last page and the browser's headers. */
export async function signInThroughGitHub(stack: Stack, login: string) {
  const start = await fetch(`${stack.url}/sign-in`, { redirect: "manual" });
  const body = new URLSearchParams({ login });
  const granted = await fetch(start.headers.get("location") ?? "", { method: "POST", body, redirect: "manual" });
  const headers = { cookie: cookieOf(start) };
  const end = await fetch(granted.headers.get("location") ?? "", { headers, redirect: "manual" });

  return { page: await end.text(), headers: { cookie: cookieOf(end), origin: stack.url } };
}
