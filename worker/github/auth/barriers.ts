import { Problem } from "../../core/problem.ts";

export const SSO_FIX =
  "open GitHub's /orgs/<organisation>/sso page, revoke Pullwire under Settings > Applications, and sign in again. For a classic token, use Configure SSO beside it.";

export const ALLOW_LIST_FIX =
  "a Worker has no address of its own to add to it, so run `pullwire serve` on a machine that is on the list.";

const BARRIERS = [
  {
    pattern: /SAML (SSO|enforcement)/,
    message: `The organisation's single sign-on has not authorised this sign-in: ${SSO_FIX}`,
  },
  {
    pattern: /IP allow list/,
    message: `The organisation has an IP allow list that refuses Pullwire: ${ALLOW_LIST_FIX}`,
  },
];

/** GitHub's 403. Where the organisation refuses rather than the repository, more permissions do not help. */
export function forbidden(message: string, details: { githubStatus?: number } = {}): Problem {
  const barrier = BARRIERS.find(({ pattern }) => pattern.test(message));

  return barrier
    ? new Problem("forbidden", barrier.message, { ...details, barrier: true })
    : new Problem("forbidden", `GitHub does not allow this: ${message}`, details);
}
