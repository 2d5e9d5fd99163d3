import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { lstat, readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import type { Tool } from "../connection.ts";

/** The server's limit, held here too so that nothing is read or sent in vain. */
const MAX_BYTES = 10 * 1024 * 1024;
/** Like git, we take a file for binary if its first bytes hold a zero. */
const SNIFFED_BYTES = 8000;

/** A binary file has no `text`. */
export interface Upload {
  path: string;
  text?: string;
  /** Of its bytes, where `text` does not show them all. */
  sha256?: string;
}

export function tooLarge(): Error {
  return new Error(
    "That is over 10 MB, the most that a review can show. Open a part of it, or have git ignore the rest.",
  );
}

/** Reads files under `root`. A link gives its target's name, as in git, and never what it points to. */
export async function readUploads(root: string, paths: string[], alreadyRead = 0): Promise<Upload[]> {
  const uploads: Upload[] = [];
  let total = alreadyRead;

  for (const path of paths) {
    const full = join(root, path);
    const stats = await lstat(full).catch(() => undefined);
    if (stats?.isSymbolicLink()) uploads.push({ path, text: await readlink(full) });
    if (!stats?.isFile()) continue;

    const binary = await isBinary(full);
    total += binary ? 0 : stats.size;
    if (total > MAX_BYTES) break;

    const text = binary ? undefined : await readFile(full, "utf8");
    const isShownWhole = text !== undefined && !/[\0\uFFFD]/.test(text);
    uploads.push({ path, text, sha256: isShownWhole ? undefined : await hashOf(full) });
  }

  if (total > MAX_BYTES) throw tooLarge();
  return uploads;
}

async function hashOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);

  return hash.digest("hex");
}

async function isBinary(path: string): Promise<boolean> {
  const chunks: Buffer[] = await createReadStream(path, { end: SNIFFED_BYTES }).toArray();

  return chunks.some((chunk) => chunk.includes(0));
}

/** The client fills in what the model would otherwise have to paste. */
export function withoutUploads(
  { inputSchema, ...tool }: Tool,
  described: Tool["inputSchema"]["properties"] = {},
): Tool {
  const { diff: _diff, uploads: _uploads, ...properties } = inputSchema.properties ?? {};

  return { ...tool, inputSchema: { ...inputSchema, properties: { ...properties, ...described } } };
}
