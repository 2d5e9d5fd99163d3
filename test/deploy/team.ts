import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import { type Actor, Cast } from "../../sandbox/demo/actor.ts";
import { type Sandbox, startSandbox } from "../../sandbox/index.ts";
import { buildAssets } from "../../scripts/build/assets.ts";
import { MAIN } from "../support/laptop.ts";
import { Launched } from "../support/process.ts";
import { Cloudflare } from "./cloudflare.ts";

type Env = Record<string, string | undefined>;

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

export async function ended(launched: Launched): Promise<Ended> {
  return { code: await launched.exited, stdout: launched.stdout, stderr: launched.stderr };
}

/** A team with a GitHub organisation, an empty Cloudflare account and alice's machine. It lasts for one test. */
export class Team {
  readonly sandbox: Sandbox;
  readonly cloudflare: Cloudflare;
  readonly alice: Actor;
  readonly home: string;
  /** What runs as `pullwire`. */
  main = MAIN;
  readonly #launched: Launched[] = [];

  private constructor(sandbox: Sandbox, cloudflare: Cloudflare, home: string) {
    this.sandbox = sandbox;
    this.cloudflare = cloudflare;
    this.alice = new Cast(sandbox).actor("alice");
    this.home = home;
  }

  static async create(): Promise<Team> {
    const web = join(packageRoot, "dist", "web");
    if (!existsSync(web)) await buildAssets(web);

    const directory = await mkdtemp(join(tmpdir(), "pullwire-team-"));
    const sandbox = await startSandbox({ port: 0, stateDir: join(directory, "github") });
    const team = new Team(sandbox, await Cloudflare.start(join(directory, "cloudflare")), join(directory, "home"));
    await mkdir(team.home);

    onTestFinished(async () => {
      await Promise.all(team.#launched.map((launched) => launched.end()));
      await Promise.all([sandbox.close(), team.cloudflare.close()]);
      await rm(directory, { recursive: true, force: true, maxRetries: 3 });
    });
    return team;
  }

  /** Starts a script with nothing of this machine's environment, so that no real account is within its reach. */
  node(args: string[], env: Env = {}): Launched {
    const nothingInherited = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    const machine = {
      PATH: process.env.PATH,
      HOME: this.home,
      TMPDIR: this.home,
      BROWSER: "none",
      // One deploy starts wrangler six times.
      NODE_COMPILE_CACHE: process.env.PULLWIRE_TEST_BUILD,
    };
    const launched = new Launched(process.execPath, args, {
      ...nothingInherited,
      ...machine,
      ...this.cloudflare.env,
      ...env,
    });

    this.#launched.push(launched);
    return launched;
  }

  deploy(args: string[] = [], env: Env = {}): Launched {
    const addresses = ["--url", this.cloudflare.workerUrl, "--github-url", this.sandbox.url];

    return this.node([this.main, "deploy", ...addresses, ...args], env);
  }

  /** What a deployment without an App needs. */
  async addWebhook(repo: string): Promise<void> {
    const { workerUrl, secrets } = this.cloudflare;
    const config = { url: `${workerUrl}/webhook`, secret: secrets.GITHUB_WEBHOOK_SECRET, content_type: "json" };

    await this.alice.rest(`POST /repos/${repo}/hooks`, { events: ["*"], config });
  }

  /** Runs a script with alice's GitHub token at hand, and gives what it printed. It has to succeed. */
  async asAlice(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await ended(this.node(args, { GITHUB_TOKEN: this.alice.token }));
    expect(code, stdout + stderr).toBe(0);

    return stdout;
  }

  /** The files on alice's machine that hold any of these, wrangler's logs among them. */
  async filesWith(secrets: string[]): Promise<string[]> {
    const found: string[] = [];

    for (const entry of await readdir(this.home, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      const text = entry.isFile() ? await readFile(path, "utf8") : "";
      if (secrets.some((secret) => text.includes(secret))) found.push(path);
    }
    return found;
  }
}
