import { execFile } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { Launched } from "./process.ts";
import type { Stack } from "./stack.ts";

export const MAIN: string = join(packageRoot, "client", "cli", "main.ts");

type Env = Record<string, string | undefined>;

/** Someone's home and project folder, where the real command runs. It lasts for one test. */
export class Laptop {
  readonly home: string;
  readonly project: string;
  readonly env: Record<string, string>;
  readonly #stack: Stack;

  private constructor(stack: Stack, home: string, token?: string) {
    this.#stack = stack;
    this.home = home;
    this.project = join(home, "project");
    this.env = { PATH: String(process.env.PATH), HOME: home, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "" };
    if (token) Object.assign(this.env, { PULLWIRE_URL: stack.url, PULLWIRE_TOKEN: token });
  }

  static async create(stack: Stack, token?: string): Promise<Laptop> {
    const laptop = new Laptop(stack, await realpath(await mkdtemp(join(tmpdir(), "pullwire-laptop-"))), token);
    onTestFinished(() => rm(laptop.home, { recursive: true, force: true, maxRetries: 3 }));

    await mkdir(laptop.project);
    return laptop;
  }

  /** Clones the pull request's branch from the sandbox into the project folder. */
  async checkOut(pull: Pull): Promise<void> {
    const url = new URL(`/${pull.repo}.git`, this.#stack.sandbox.url);
    url.username = "alice";
    url.password = this.#stack.alice.token;

    await this.git("clone", "--quiet", "--branch", pull.branch, url.href, ".");
  }

  async git(...args: string[]): Promise<void> {
    await promisify(execFile)("git", args, { cwd: this.project, env: this.env });
  }

  start(args: string[], env?: Env): Launched {
    return this.launch([process.execPath, MAIN, ...args], env);
  }

  /** Starts any program in the project folder. */
  launch(command: string[], env: Env = {}): Launched {
    const nothingInherited = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    const inProject = ["-c", 'cd "$0" && exec "$@"', this.project, ...command];

    const launched = new Launched("/bin/sh", inProject, { ...nothingInherited, ...this.env, ...env });
    onTestFinished(() => launched.end());
    return launched;
  }

  async run(args: string[], env?: Env): Promise<{ code: number | null; stdout: string; stderr: string }> {
    const launched = this.start(args, env);
    const code = await launched.exited;
    return { code, stdout: launched.stdout, stderr: launched.stderr };
  }
}
