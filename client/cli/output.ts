import { setImmediate as nextTurn } from "node:timers/promises";

let writeFailure: NodeJS.ErrnoException | undefined;

/** The console says nothing when a write fails, so failures are kept for `flush`. */
export function watchOutput(): void {
  process.stdout.on("error", (error) => {
    writeFailure ??= error;
  });
}

/** Waits until all output is written. Gives false if its reader has left, as `head` does, and throws if it was lost. */
export async function flush(): Promise<boolean> {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
  await nextTurn();

  if (!writeFailure || writeFailure.code === "EPIPE") return !writeFailure;
  throw new Error(`Cannot write the output (${writeFailure.message}). Free some space, or send it elsewhere.`);
}

/** Others chose some of these words, so control characters stay off the terminal. */
export function print(text: string): void {
  console.log(text.replace(/[^\P{Cc}\n\t]/gu, " "));
}

/** Prints a result as JSON, or in words. */
export function show<Result>(result: Result, { json }: { json?: boolean }, describe: (result: Result) => string): void {
  if (json) console.log(JSON.stringify(result, null, 2));
  else print(describe(result));
}

/** Rows as aligned columns. */
export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = (rows[0] ?? []).map((_, column) => width(column));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");

  return rows.map((row) => line(row).trimEnd()).join("\n");
}
