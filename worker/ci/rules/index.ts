export type { DistinctFailure, DistinctFailures } from "./distinct.ts";
export { failureReader, NOT_STARTED } from "./logs/failure.ts";
export { cleaned, type LineReader, pageReader, readLines, searchReader } from "./logs/lines.ts";
