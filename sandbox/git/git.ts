import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { Objects } from "./objects.ts";
import { Refs } from "./refs.ts";

const config = `[core]
bare = true
quotePath = false
[gc]
auto = 0
[receive]
autogc = false
unpackLimit = 1000000000
hideRefs = refs/pull
[uploadpack]
allowReachableSHA1InWant = true
allowFilter = true
`;
const cachedResults = 10_000;

type Output = { code: number; stdout: Buffer };

/** One bare repository. */
export class Git {
  readonly dir: string;
  readonly objects: Objects;
  readonly refs: Refs;
  readonly #results = new Map<string, Promise<Output>>();

  /** A fork shares its parent's objects, as on GitHub. */
  static create(dir: string, parent?: Git): void {
    mkdirSync(join(dir, "refs"), { recursive: true });
    writeFileSync(join(dir, "config"), config);

    const objects = join(dir, "objects");
    if (parent) symlinkSync(relative(realpathSync(dir), realpathSync(join(parent.dir, "objects"))), objects);
    else mkdirSync(objects);
  }

  constructor(dir: string) {
    this.dir = dir;
    this.objects = new Objects(join(dir, "objects"));
    this.refs = new Refs(dir);
  }

  setDefaultBranch(branch: string): void {
    writeFileSync(join(this.dir, "HEAD"), `ref: refs/heads/${branch}\n`);
  }

  tip(branch: string): string | undefined {
    return this.refs.get(`refs/heads/${branch}`);
  }

  /** The commit that a SHA, branch, tag or ref names. */
  resolve(name: string): string | undefined {
    const named = ["", "refs/", "refs/heads/", "refs/tags/"].map((prefix) => this.refs.get(prefix + name));
    const sha = named.find(Boolean) ?? this.objects.expand(name.toLowerCase());
    return sha && this.objects.is("commit", sha) ? sha : undefined;
  }

  async run(args: string[], input?: Buffer, protocol = ""): Promise<Output> {
    const env = {
      PATH: process.env.PATH,
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_PROTOCOL: protocol,
    };
    const child = spawn("git", args, { cwd: this.dir, env });
    // Git may exit without reading all of its input; its exit code tells why.
    child.stdin.on("error", () => {}).end(input);

    const [stdout, stderr, [code]] = await Promise.all([
      buffer(child.stdout),
      buffer(child.stderr),
      once(child, "close"),
    ]);
    if (code !== 0 && code !== 1) throw new Error(`git ${args[0]} failed (git 2.38 or newer is needed): ${stderr}`);
    return { code, stdout };
  }

  /** Runs a command whose arguments are SHAs, so that its output can never change. */
  ask(...args: string[]): Promise<Output> {
    const key = args.join(" ");
    const result = this.#results.get(key) ?? this.run(args);
    this.#results.set(key, result);
    result.catch(() => this.#results.delete(key));

    if (this.#results.size > cachedResults) this.#results.delete(this.#results.keys().next().value ?? key);
    return result;
  }
}
