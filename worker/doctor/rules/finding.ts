/** The result of one of the doctor's checks. Whatever is wrong comes with its fix. */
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
