/** A `failure` is a tool's own report of one. An `error` may be the cause too, or only what a passing test logged. */
export type Sign = "failure" | "error";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** How compilers, test runners and package managers report. */
const FAILURE = anyOf(
  /^##\[error\](?!Process completed)/,
  /\b(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+| during build)?:/,
  /\d {1,9}error {2}/,
  /\b(?:FAIL|FAILED|FAILURE)\b/,
  /^(?:npm (?:error|ERR!)|\[ERROR\]|e: |Failures:)/,
  /panicked at|Segmentation fault|command not found|undefined reference/,
  /^\s*(?:not ok |E {3}|[✗✕✖×] |● (?!Console)|Failure\/Error|Failed \S.* \[(?:\d|< )|\d+ failing)/,
);

const ERROR = anyOf(
  /(?:Error|Exception)(?: \[\w+\])? ?:/,
  /^[^\s:]+:\d+: \w*(?:Error|Exception)$/,
  /\b(?:ERROR|FATAL)\b/,
  /^\s*(?:Traceback |Caused by:)/,
  /^[^\s:]+:\d+:\d+: (?!warning|note)/,
);

const PASSED = /^\s*(?:[✓✔√] |ok |PASS |--- PASS|Passed )/;

const LIBRARY_FRAME =
  /^[\s#]*at (?:.*(?:node_modules|node:internal|<anonymous>\)$|\/rustc\/)|(?:java|jdk|sun|System|org\.(?:junit|gradle))\.)/;

/** A passing test gives no sign, whatever its name. */
export function signOf(text: string): Sign | "passed" | undefined {
  if (PASSED.test(text)) return "passed";
  if (FAILURE.test(text)) return "failure";

  return ERROR.test(text) ? "error" : undefined;
}

/** Such lines of a stack trace are long and many, and lead to none of the project's code. */
export function isLibraryFrame(text: string): boolean {
  return LIBRARY_FRAME.test(text);
}
