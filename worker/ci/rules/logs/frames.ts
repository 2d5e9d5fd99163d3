import type { Line } from "./lines.ts";
import { anyOf, PYTEST_HEADING } from "./patterns.ts";

const PYTHON_LIBRARY = /[\\/](?:(?:site|dist)-packages|lib[\\/]python[\d.]+)[\\/]|<frozen /;

/** A frame of one line, in Node, Java, .NET, Rust, Ruby or Go. */
const LIBRARY_FRAME = anyOf(
  /^[\s#]*at (?:.*(?:node_modules|node:internal|<anonymous>\)$|\/rustc\/)|(?:java|jdk|sun|System|org\.(?:junit|gradle|apache\.maven))\.)/,
  /^\s+(?:❯ )?(?:(?:async |new )?\S+ )?\(?(?:\S*node_modules[\\/]|node:)\S+:\d+:\d+\)?(?: \{)?$/,
  /^[\s#]*at .*\(node:\w+:\d+:\d+\)/,
  /^\s+\d+: <?(?:core|std|alloc|test|__rustc)::|^\s+\d+: <.* as core::/,
  /^\s+(?:#|from) \S*\/gems\/\S+:\d+:in /,
  /^(?:created by )?(?:testing|runtime)\.\S+[( ]|^\s+\S*\/src\/(?:testing|runtime)\/\S+\.go:\d+/,
);

/** In Python a frame's source follows it, further indented. */
const PYTHON_FRAME = /^(?:\s*File ".*", line \d+|\S+\.py:\d+: in \S+$)/;
/** In pytest's long form a frame's source comes first, and this line ends it. */
const PYTEST_LOCATION = /^\S+\.py:\d+:(?: \w+)?$/;
const PYTEST_FRAME_BREAK = /^(?:_ ){9,}_?$/;
const PYTEST_END = /^(?:={3,} |-{3,} Captured |##\[)/;
const LONGEST_PYTEST_FRAME = 1000;

function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

/** Drops the frames of a stack trace that are in libraries. They are long and many, and lead to none of the project's code. */
export class FrameFilter {
  readonly #pass: (line: Line) => void;
  #skipped = 0;
  /** Set within a library's frame in Python. */
  #frameIndent: number | undefined;
  /** Set within pytest's report of a failure: the lines of a frame whose location is still to come. */
  #held: Line[] | undefined;

  constructor(pass: (line: Line) => void) {
    this.#pass = pass;
  }

  add(line: Line): void {
    const { text } = line;
    if (this.#frameIndent !== undefined && indentOf(text) > this.#frameIndent) this.#hold(line, false);
    else {
      this.#frameIndent = PYTHON_FRAME.test(text) && PYTHON_LIBRARY.test(text) ? indentOf(text) : undefined;
      this.#hold(line, this.#frameIndent === undefined && !LIBRARY_FRAME.test(text));
    }
  }

  flush(): void {
    this.#release(() => true);
  }

  #hold(line: Line, isWanted: boolean): void {
    const { text } = line;
    if (!isWanted || PYTEST_FRAME_BREAK.test(text)) {
      this.flush();
      this.#skipped++;
    } else if (PYTEST_HEADING.test(text) || PYTEST_END.test(text)) {
      this.flush();
      this.#held = PYTEST_HEADING.test(text) ? [] : undefined;
      this.#give(line);
    } else if (!this.#held) {
      this.#give(line);
    } else if (this.#held.push(line) > LONGEST_PYTEST_FRAME || PYTEST_LOCATION.test(text)) {
      const isLibrary = PYTEST_LOCATION.test(text) && PYTHON_LIBRARY.test(text);
      this.#release((held) => !isLibrary || held.text.startsWith("E "));
    }
  }

  #release(isWanted: (line: Line) => boolean): void {
    for (const line of this.#held?.splice(0) ?? []) {
      if (isWanted(line)) this.#give(line);
      else this.#skipped++;
    }
  }

  #give(line: Line): void {
    this.#pass(this.#skipped > 0 ? { ...line, skipped: this.#skipped } : line);
    this.#skipped = 0;
  }
}
