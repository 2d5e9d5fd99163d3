import { refreshTokens, type UserTokens } from "../../github/auth/user-tokens.ts";
import { Problem, unless } from "../../problem.ts";
import { MINUTE } from "../../rules/time.ts";
import { seal, sha256, unseal } from "../../secrets.ts";
import type { Env } from "../env.ts";
import type { Ground } from "../shell.ts";
import type { Collection } from "../store.ts";
import { Turn } from "../turn.ts";

const PURPOSE = "github credential";
const REFRESH_EARLY = 5 * MINUTE;
/** GitHub keeps only a few of a user's tokens for an App, so all that signed in by the browser share the newest. */
const AUTHORIZATION = "authorization";

/** A token that someone presented, or those that GitHub gave the App for them. */
export type Proof = { presented: string } | { authorized: UserTokens };

interface Credential {
  sealed: string;
  /** No longer written: a pause belongs to the person, and is handed to their budget. */
  pausedUntil?: number;
}

/** The user's GitHub tokens, encrypted. They leave this object only for a request to GitHub. */
export class Credentials {
  readonly #env: Env;
  readonly #credentials: Collection<Credential>;
  readonly #refreshes = new Turn();
  readonly #onLoss: ((id: string) => void)[] = [];

  constructor({ env, store }: Ground) {
    this.#env = env;
    this.#credentials = store.collection("credentials");
  }

  /** Gives the credential's id, which is the same for the same token. */
  async add(proof: Proof): Promise<string> {
    const id = "presented" in proof ? (await sha256(proof.presented)).slice(0, 16) : AUTHORIZATION;
    const sealed = await this.#seal("presented" in proof ? { token: proof.presented } : proof.authorized);
    this.#credentials.set(id, { sealed });

    return id;
  }

  async token(id: string): Promise<string> {
    const { token, renewal } = await this.#open(id);
    if (!renewal || Date.now() < renewal.expiresAt - REFRESH_EARLY) return token;

    await this.replace(id, token);
    return (await this.#open(id)).token;
  }

  /** Refreshes a token that is old or was refused, unless someone else just has. */
  replace(id: string, token: string): Promise<void> {
    return this.#refreshes.take(async () => {
      const before = this.#credentials.get(id)?.sealed;
      const held = await this.#open(id);
      if (held.token !== token || !held.renewal) return;

      const fresh = await unless(["unauthorized"], refreshTokens(this.#env, held.renewal.refreshToken));
      const sealed = fresh && (await this.#seal(fresh));

      // The user may have signed in again, or out, while GitHub answered.
      if (this.#credentials.get(id)?.sealed !== before) return;
      if (sealed) this.#credentials.set(id, { sealed });
      else for (const listener of this.#onLoss) listener(id);
    });
  }

  /** The latest of the pauses that were stored with a token. */
  storedPause(): number {
    return Math.max(0, ...[...this.#credentials.all().values()].map(({ pausedUntil = 0 }) => pausedUntil));
  }

  onLoss(listener: (id: string) => void): void {
    this.#onLoss.push(listener);
  }

  delete(id: string): void {
    this.#credentials.delete(id);
  }

  #seal(tokens: UserTokens): Promise<string> {
    return seal(this.#env, PURPOSE, JSON.stringify(tokens));
  }

  async #open(id: string): Promise<UserTokens> {
    const credential = this.#credentials.get(id);
    const opened = credential && (await unseal(this.#env, PURPOSE, credential.sealed));
    if (!opened) throw new Problem("unauthorized", "GitHub no longer accepts this sign-in. Sign in again.");

    return JSON.parse(opened);
  }
}
