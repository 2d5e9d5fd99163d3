import type { ShownFile } from "../../../../worker/contract.ts";

const endings = new WeakMap<ShownFile, "LF" | "CRLF" | "mixed">();

export function endingsOf(file: ShownFile): "LF" | "CRLF" | "mixed" {
  const known = endings.get(file);
  if (known) return known;

  const ended = file.lines.filter(([, , , lacksNewline]) => !lacksNewline);
  const crlf = ended.filter(([, , text]) => text.endsWith("\r")).length;
  const found = crlf === 0 ? "LF" : crlf === ended.length ? "CRLF" : "mixed";

  endings.set(file, found);
  return found;
}
