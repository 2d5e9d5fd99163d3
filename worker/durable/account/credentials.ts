import { rateLimitedUntil } from "../../github/client.ts";
import { Problem } from "../../problem.ts";
import { seal, sha256, unseal } from "../../secrets.ts";
import type { Env } from "../env.ts";
import type { Ground } from "../shell.ts";
import type { Collection } from "../store.ts";

const PURPOSE = "github credential";

interface Credential {
  sealed: string;
  pausedUntil?: number;
}

/** The user's GitHub tokens, encrypted. They leave this object only for a request to GitHub. */
export class Credentials {
  readonly #env: Env;
  readonly #credentials: Collection<Credential>;

  constructor({ env, store }: Ground) {
    this.#env = env;
    this.#credentials = store.collection("credentials");
  }

  /** Gives the credential's id, which is the same for the same token. */
  async add(token: string): Promise<string> {
    const id = (await sha256(token)).slice(0, 16);
    this.#credentials.set(id, { sealed: await seal(this.#env, PURPOSE, token) });

    return id;
  }

  async token(id: string): Promise<string> {
    const credential = this.#credentials.get(id);
    if (credential?.pausedUntil && Date.now() < credential.pausedUntil) throw rateLimitedUntil(credential.pausedUntil);

    const token = credential && (await unseal(this.#env, PURPOSE, credential.sealed));
    if (!token) throw new Problem("unauthorized", "This agent's GitHub credentials are gone. Sign in again.");
    return token;
  }

  pause(id: string, pausedUntil: number): void {
    const credential = this.#credentials.get(id);
    if (credential) this.#credentials.set(id, { ...credential, pausedUntil });
  }

  delete(id: string): void {
    this.#credentials.delete(id);
  }
}
