import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { found } from "../errors.ts";

export type ObjectType = "blob" | "tree" | "commit" | "tag";
export type Entry = { name: string; mode: string; sha: string };
export type Person = { name: string; email: string; date: string };
export type CommitFields = { tree: string; parents: string[]; author: Person; committer: Person; message: string };
export type Commit = CommitFields & { sha: string };

export const treeMode = "040000";
export const zeroSha = "0".repeat(40);
export const headline = (commit: Commit): string => commit.message.split("\n", 1)[0] ?? "";
export const entryType = ({ mode }: Entry): ObjectType =>
  mode === treeMode ? "tree" : mode === "160000" ? "commit" : "blob";

export function replaceFile(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.lock`, content);
  renameSync(`${path}.lock`, path);
}

function parsePerson(header = ""): Person {
  const [, name = "", email = "", seconds = 0] = /^(.*?) ?<(.*)> (\d+)/.exec(header) ?? [];
  return { name, email, date: new Date(Number(seconds) * 1000).toISOString().replace(".000", "") };
}

function formatPerson({ name, email, date }: Person): string {
  const clean = (text: string): string => text.replaceAll(/[<>\n]/g, "");
  return `${clean(name)} <${clean(email)}> ${Math.floor(Date.parse(date) / 1000)} +0000`;
}

/** Git's loose objects. The repositories never pack, so reading or writing one needs no process. */
export class Objects {
  readonly #dir: string;
  readonly #commits = new Map<string, Commit>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  #path(sha: string): string {
    return join(this.#dir, sha.slice(0, 2), sha.slice(2));
  }

  /** The full name of the object that starts so. */
  expand(prefix: string): string | undefined {
    if (!/^[0-9a-f]{7,40}$/.test(prefix)) return undefined;
    if (prefix.length === 40) return existsSync(this.#path(prefix)) ? prefix : undefined;

    const fan = prefix.slice(0, 2);
    const names = existsSync(join(this.#dir, fan)) ? readdirSync(join(this.#dir, fan)) : [];
    return names.map((name) => fan + name).find((sha) => sha.startsWith(prefix));
  }

  read(sha: string): { type: string; content: Buffer } {
    const raw = inflateSync(readFileSync(this.#path(found(this.expand(sha)))));
    return { type: raw.toString("latin1", 0, raw.indexOf(" ")), content: raw.subarray(raw.indexOf(0) + 1) };
  }

  is(type: ObjectType, sha: string): boolean {
    if (this.#commits.has(sha)) return type === "commit";
    return this.expand(sha) === sha && this.read(sha).type === type;
  }

  write(type: ObjectType, content: Buffer): string {
    const raw = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const sha = hash("sha1", raw);
    if (!existsSync(this.#path(sha))) replaceFile(this.#path(sha), deflateSync(raw, { level: 1 }));
    return sha;
  }

  tree(sha: string): Entry[] {
    const { content } = this.read(sha);
    const entries: Entry[] = [];

    for (let at = 0; at < content.length; ) {
      const space = content.indexOf(" ", at);
      const end = content.indexOf(0, space);
      const mode = content.toString("latin1", at, space).padStart(6, "0");
      at = end + 21;
      entries.push({ mode, name: content.toString("utf8", space + 1, end), sha: content.toString("hex", end + 1, at) });
    }
    return entries;
  }

  writeTree(entries: Entry[]): string {
    const records = entries
      .map((entry) => ({ ...entry, key: Buffer.from(entry.mode === treeMode ? `${entry.name}/` : entry.name) }))
      .sort((a, b) => a.key.compare(b.key))
      .flatMap(({ mode, name, sha }) => [Buffer.from(`${Number(mode)} ${name}\0`), Buffer.from(sha, "hex")]);
    return this.write("tree", Buffer.concat(records));
  }

  commit(sha: string): Commit {
    const cached = this.#commits.get(sha);
    if (cached) return cached;

    const [head = "", ...paragraphs] = this.read(sha).content.toString().split("\n\n");
    const values = (key: string): string[] =>
      head.split("\n").flatMap((line) => (line.startsWith(`${key} `) ? [line.slice(key.length + 1)] : []));
    const commit = {
      sha,
      tree: found(values("tree")[0]),
      parents: values("parent"),
      author: parsePerson(values("author")[0]),
      committer: parsePerson(values("committer")[0]),
      message: paragraphs.join("\n\n").trimEnd(),
    };

    this.#commits.set(sha, commit);
    return commit;
  }

  writeCommit({ tree, parents, author, committer, message }: CommitFields): string {
    const headers = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${formatPerson(author)}`,
      `committer ${formatPerson(committer)}`,
    ];
    return this.write("commit", Buffer.from(`${headers.join("\n")}\n\n${message.trimEnd()}\n`));
  }
}
