/** Why a decision came out as it did: `code` is for programs, `detail` for people and models. */
export interface Reason {
  code: string;
  detail: string;
}
