import { signal } from "@preact/signals";
import { HttpError } from "../local/errors.ts";
import { withLocalTimes } from "./format.ts";
import { pageKey } from "./page-key.ts";

const TIMEOUT = 45_000;

/** Set once the Worker has refused the cookie. The shell then shows the sign-in page in place of any other. */
export const signedOut = signal(false);

interface ApiRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  body?: unknown;
  signal?: AbortSignal;
}

/** Calls the Worker as the signed-in person. With a body, the method is POST unless another is given. */
export async function api<Answer>(path: string, { method, body, signal }: ApiRequest = {}): Promise<Answer> {
  const timeout = AbortSignal.timeout(TIMEOUT);
  const response = await fetch(path, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: { "Content-Type": "application/json", ...pageKey() },
    body: JSON.stringify(body),
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(() => {
    throw new HttpError(0, "Pullwire cannot be reached. Check your connection.");
  });

  if (response.ok) return JSON.parse((await response.text()) || "null");
  if (response.status === 401) signedOut.value = true;

  const refusal: { error?: string } = await response.json().catch(() => ({}));
  throw new HttpError(
    response.status,
    withLocalTimes(refusal.error ?? `Pullwire answered ${response.status}. Try again.`),
  );
}

export function isTemporary(error: unknown): boolean {
  return error instanceof HttpError && error.isTemporary;
}
