// What is written in the pull request's life: its code, its logs and its reviews.

import type { Files } from "../../sandbox/demo/branch.ts";
import type { ReviewComment } from "../../sandbox/demo/pull.ts";
import { failing, type Outcome } from "../../test/ci/ci-scene.ts";
import type { Random } from "../../test/support/random.ts";
import { prose } from "../scene.ts";

const PATH = "src/cart.ts";

export const FIRST_CHANGE = [10, 39] as const;

/** The author's later edits, each with the words that show the need for it, and the lines that it rewrites. */
export const EDITS = {
  test: { need: "expected 3 to be 4", lines: [22, 22] },
  finding: { need: "An empty cart gives NaN", lines: [20, 24] },
  threads: { need: "Guard the quantity", lines: [28, 35] },
  conflict: { need: "Conflict", lines: [39, 39] },
} as const;
export type Edit = keyof typeof EDITS;
export const EDIT_NAMES: Edit[] = ["test", "finding", "threads", "conflict"];

export class Project {
  readonly #random: Random;
  readonly #lines: string[];
  readonly #onBase: string[];

  constructor(random: Random) {
    this.#random = random;
    this.#lines = Array.from({ length: 60 }, (_, index) => this.#line(index + 1));
    this.#onBase = [...this.#lines];
  }

  text(words: number): string {
    return prose(this.#random, words);
  }

  /** The file as it stands, with these lines rewritten from now on. */
  rewrite([first, last]: readonly [number, number] = [1, 0]): Files {
    for (let line = first; line <= last; line++) this.#lines[line - 1] = this.#line(line);

    return { [PATH]: this.#lines.join("") };
  }

  /** Someone else's change to a line that the pull request has changed too. */
  clash(): Files {
    const [line] = EDITS.conflict.lines;

    return { [PATH]: this.#onBase.with(line - 1, this.#line(line)).join("") };
  }

  failedTest(): Outcome {
    return this.#log(" FAIL  cart.test.ts > total > adds tax", `AssertionError: ${EDITS.test.need}`);
  }

  flake(): Outcome {
    const port = 40_000 + this.#random.below(9999);

    return this.#log(" FAIL  checkout.test.ts > pays", `Error: read ECONNRESET 127.0.0.1:${port}`);
  }

  finding(): object {
    const gravity = { severity: "high", confidence: "confirmed", scope: "introduced", blocking: true };
    const words = {
      title: this.text(5),
      evidence: `${EDITS.finding.need}. ${this.text(25)}`,
      remediation: this.text(12),
    };

    return { id: "empty-cart", path: PATH, line: EDITS.finding.lines[0], ...gravity, ...words };
  }

  remark(index: number): ReviewComment {
    return { path: PATH, line: EDITS.threads.lines[0] + index, body: `${EDITS.threads.need}. ${this.text(30)}` };
  }

  /** As review bots write one: a suggestion with a disclaimer, a prompt that repeats the remark, and a marker. */
  botRemark(index: number): ReviewComment {
    const { body, ...place } = this.remark(index);
    const fold = (title: string, text: string): string =>
      `<details>\n<summary>${title}</summary>\n\n${text}\n\n</details>`;

    const parts = [
      body,
      fold("Committable suggestion", `> ${this.text(40)}\n\n\`\`\`suggestion\n${this.#line(place.line)}\`\`\``),
      fold("Prompt for AI agents", `\`\`\`\n${body} ${this.text(20)}\n\`\`\``),
      `<!-- ${this.text(8)} -->`,
    ];
    return { ...place, body: parts.join("\n\n") };
  }

  #log(...failure: string[]): Outcome {
    const passes = Array.from(
      { length: 20 + this.#random.below(30) },
      () => ` ✓ ${this.text(1)}.test.ts > ${this.text(3)}`,
    );

    return failing(...passes, ...failure, "    at cart.test.ts:14:21", " Tests  1 failed | 211 passed");
  }

  #line(index: number): string {
    return `export const ${this.text(1)}${index} = "${this.text(3)}";\n`;
  }
}
