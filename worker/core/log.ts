type Fields = Record<string, string | number | boolean | undefined>;

/** One line of JSON for each decision or failure. Fields are plain values, so a request and its token cannot slip in. */
export function log(event: string, fields: Fields = {}): void {
  console.log(JSON.stringify({ event, ...fields }));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
