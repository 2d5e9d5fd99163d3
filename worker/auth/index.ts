import type { Feature } from "../api/feature.ts";
import { browser } from "./routes/browser.ts";
import { hostConsent } from "./routes/hosts.ts";
import { sessions } from "./routes/sign-in.ts";
import { terminal } from "./routes/terminal.ts";
import { tokens } from "./routes/tokens.ts";

export const auth: Feature = { routes: [browser, sessions, hostConsent, terminal, tokens] };

export { stillSignedIn, type TokenReference } from "./agent-tokens.ts";
export type { Freeze, Unfreeze } from "./contract.ts";
export {
  asPerson,
  asPersonOrTheirToken,
  asViewer,
  callOf,
  isPerson,
  orSignIn,
  requestContextOf,
  tokenReferenceOf,
} from "./routes/authenticate.ts";
export { errorPage, heading, messagePage, page } from "./routes/pages/page.ts";
export { weakerThan } from "./state/delegation.ts";
