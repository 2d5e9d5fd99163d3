import { Problem } from "../core/problem.ts";
import { SECOND } from "../core/time.ts";

const PATIENCE = 3 * SECOND;

/** For a step that the caller can do without. It fails as an outage when GitHub is slow, and the work goes on. */
export function briefly<T>(work: Promise<T>): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Problem("outage", "GitHub is slow to answer.")), PATIENCE);

  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
