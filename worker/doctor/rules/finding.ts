/** What the doctor found at one link of the chain. Whatever is wrong comes with its cure. */
export type Finding = { check: string; detail: string } & ({ status: "ok" } | { status: "warn" | "fail"; fix: string });

export function ok(check: string, detail: string): Finding {
  return { check, status: "ok", detail };
}

/** Pullwire works, though worse than it could. */
export function warn(check: string, detail: string, fix: string): Finding {
  return { check, status: "warn", detail, fix };
}

export function fail(check: string, detail: string, fix: string): Finding {
  return { check, status: "fail", detail, fix };
}
