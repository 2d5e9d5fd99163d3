import { isProblem, type ProblemKind } from "../../core/problem.ts";
import { type Finding, fail } from "../rules/finding.ts";

type Cures = Partial<Record<ProblemKind, { detail: string; fix: string }>>;

/** A look that fails is a finding too, and must not hide the others. */
export async function attempt(
  check: string,
  look: () => Promise<Finding | Finding[]>,
  cures: Cures = {},
): Promise<Finding[]> {
  try {
    return [await look()].flat();
  } catch (error) {
    if (!isProblem(error)) throw error;

    const { detail = error.message, fix = "Mend what failed above, if anything did, and run this again." } =
      cures[error.kind] ?? {};
    return [fail(check, detail, fix)];
  }
}
