import { BODY_LENGTH } from "../core/cut-text.ts";
import { readBody } from "./entries.ts";

/** Until this much text is kept in all, each body keeps `BODY_LENGTH`. */
const TOTAL_LENGTH = 250_000;
/** After that, of each body: enough for the reply tag. */
const SHORT_LENGTH = 250;

/** A quote inside a string is escaped, so this finds only keys. */
const BODY_KEY = /"body"\s*:\s*"/;
const INSIDE_STRING = /^[^"\\]*(?:\\.[^"\\]*)*/s;

/**
 * A `fetch` whose answers have each `body` replaced by what `readBody` keeps of it. One answer can hold 200 MB of
 * comments, and objects share 128 MB, so this is done while it arrives. All of its answers count towards one `TOTAL_LENGTH`.
 */
export function fetchCuttingBodies(): typeof fetch {
  let remaining = TOTAL_LENGTH;

  const cut = (text: string): object => {
    const kept = readBody(text, remaining > 0 ? BODY_LENGTH : SHORT_LENGTH);
    remaining -= kept.body.length;
    return kept;
  };

  return async (...request) => {
    const response = await fetch(...request);

    return response.ok && response.body ? new Response(await replaceBodies(response.body, cut), response) : response;
  };
}

/** Holds one body at a time. What it passes on is copied, since a slice would keep its whole chunk alive. */
export async function replaceBodies(
  json: ReadableStream<Uint8Array>,
  replace: (text: string) => unknown,
): Promise<Blob> {
  const decoder = new TextDecoder();
  const encoder = new TextEncoder();
  const output: Uint8Array[] = [];
  let rest = "";
  let body: string | undefined;

  const take = (length: number): string => {
    const taken = rest.slice(0, length);
    rest = rest.slice(length);
    return taken;
  };

  /** Goes on to the next start or end of a body, and says whether there was one. */
  const advance = (): boolean => {
    if (body === undefined) {
      const key = BODY_KEY.exec(rest);

      // What follows the last comma may be the start of a key.
      const passed = take(key ? key.index + key[0].length - 1 : rest.lastIndexOf(",") + 1);
      if (passed) output.push(encoder.encode(passed));
      if (key) body = take(1);
      return key !== null;
    }

    body += take(INSIDE_STRING.exec(rest)?.[0].length ?? 0);
    if (!rest.startsWith('"')) return false;

    output.push(encoder.encode(JSON.stringify(replace(JSON.parse(body + take(1))))));
    body = undefined;
    return true;
  };

  for await (const chunk of json) {
    rest += decoder.decode(chunk, { stream: true });
    while (advance());
  }

  return new Blob([...output, rest]);
}
