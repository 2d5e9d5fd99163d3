const statuses = {
  input: 400,
  unauthorized: 401,
  forbidden: 403,
  /** The person must sign in to GitHub again. The agent's token stays good, so this is no 401. */
  suspended: 403,
  "not-found": 404,
  "too-large": 413,
  /** GitHub understood a request and said no. */
  refused: 422,
  "rate-limited": 429,
  /** No answer, or a broken one. A write may or may not have happened. */
  outage: 502,
  unconfigured: 503,
} as const;

export type ProblemKind = keyof typeof statuses;

interface ProblemDetails {
  retryAt?: number;
  githubStatus?: number;
  /** An organisation's single sign-on or IP allow list refused, whatever the token's rights. */
  barrier?: boolean;
}

/** An expected failure. Its message names the cause and the next step, and is safe to show to the caller. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly kind: ProblemKind;
  readonly retryAt?: number;
  readonly githubStatus?: number;
  readonly barrier?: boolean;

  constructor(kind: ProblemKind, message: string, details: ProblemDetails = {}) {
    super(message);
    this.kind = kind;
    this.retryAt = details.retryAt;
    this.githubStatus = details.githubStatus;
    this.barrier = details.barrier;
  }
}

/** An error that crosses from one object to another keeps its fields and loses its class, so `instanceof` fails. */
export function isProblem(error: unknown, ...kinds: ProblemKind[]): error is Problem {
  if (!(error instanceof Error && "kind" in error)) return false;

  const wanted: string[] = kinds.length > 0 ? kinds : Object.keys(statuses);
  return wanted.includes(String(error.kind));
}

export function isBarrier(error: unknown): error is Problem {
  return isProblem(error) && error.barrier === true;
}

/** GitHub said no, so the write did not happen and need not be looked for. */
export function wasTurnedDown(error: unknown): boolean {
  return isProblem(error, "refused", "forbidden", "not-found");
}

/** What the caller is told. The message of an unexpected error is for the log alone. */
export function publicMessage(error: unknown): string {
  return isProblem(error) ? error.message : "Pullwire failed unexpectedly. Try again; its log has the cause.";
}

/** Waits for `work`, and gives `undefined` where it fails in one of the given ways. */
export async function unless<T>(kinds: ProblemKind[], work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isProblem(error, ...kinds)) return undefined;
    throw error;
  }
}

export function problemResponse({ kind, message, retryAt }: Problem): Response {
  const headers = new Headers();
  if (retryAt) headers.set("Retry-After", String(Math.max(1, Math.ceil((retryAt - Date.now()) / 1000))));
  if (kind === "unauthorized") headers.set("WWW-Authenticate", "Bearer");

  return Response.json({ error: message }, { status: statuses[kind], headers });
}
