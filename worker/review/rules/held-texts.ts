// A reviewer that claims again in one conversation has the long texts already. It says so by passing `have` back.

import { sha256 } from "../../core/secrets.ts";

const DIGEST_LENGTH = 6;
const DIGEST = new RegExp(`.{${DIGEST_LENGTH}}`, "g");

/** Which texts a caller has. Each is known by its digest, so one that has changed is sent again. */
export class HeldTexts {
  readonly #held: Set<string>;
  readonly #offered = new Set<string>();

  constructor(have = "") {
    this.#held = new Set(have.match(DIGEST));
  }

  /** What the caller can pass next time: all that it was asked about. */
  get have(): string {
    return [...this.#offered].join("");
  }

  async has(text: unknown): Promise<boolean> {
    const digest = (await sha256(JSON.stringify(text))).slice(0, DIGEST_LENGTH);
    this.#offered.add(digest);

    return this.#held.has(digest);
  }

  async lacking<Text>(texts: Text[]): Promise<Text[]> {
    const lacked: Text[] = [];
    for (const text of texts) if (!(await this.has(text))) lacked.push(text);

    return lacked;
  }
}
