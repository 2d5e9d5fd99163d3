/** Why a decision came out as it did: `code` is for programs, `detail` for people and models. */
export interface Reason {
  code: string;
  detail: string;
}

export interface Refusal {
  status: "refused";
  reasons: Reason[];
}

export function refused(...reasons: Reason[]): Refusal {
  return { status: "refused", reasons };
}

/** Gives nothing where no check found anything. */
export function refusal(...found: (Reason | undefined)[]): Refusal | undefined {
  const reasons = found.filter((reason) => reason !== undefined);

  return reasons.length > 0 ? refused(...reasons) : undefined;
}
