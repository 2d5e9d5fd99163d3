import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../../client/cli/package.ts";
import { ScriptedModel } from "./model.ts";
import { Pi } from "./pi.ts";

const PI = join(packageRoot, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
export const EXTENSION = join(packageRoot, "client/pi/index.ts");

export interface Launch {
  /** What to load with `-e`; by default, this checkout's extension. With `[]`, only what `pi install` added. */
  extensions?: string[];
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

/** A person's home folder with the real Pi set up in it, on the scripted models `scripted/main` and `scripted/deep`. */
export class PiHome {
  readonly model = new ScriptedModel();
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), "pullwire-pi-")));
  /** The default working directory. */
  readonly project = join(this.path, "project");
  readonly #started: Pi[] = [];

  static async create(): Promise<PiHome> {
    const home = new PiHome();
    const models = [{ id: "main" }, { id: "deep", reasoning: true }];
    const scripted = { api: "openai-completions", baseUrl: await home.model.listen(), apiKey: "none", models };

    mkdirSync(home.project);
    home.write(".pi/agent/models.json", { providers: { scripted } });
    home.write(".pi/agent/settings.json", { defaultProvider: "scripted", defaultModel: "main" });
    return home;
  }

  /** Writes text as it is, and anything else as JSON. */
  write(file: string, content: unknown): void {
    const path = join(this.path, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  }

  read(file: string): unknown {
    return JSON.parse(readFileSync(join(this.path, file), "utf8"));
  }

  /** Starts Pi in RPC mode, and resolves once it answers. */
  async start(launch: Launch = {}): Promise<Pi> {
    const pi = new Pi([PI, "--mode", "rpc", ...loading(launch), ...(launch.args ?? [])], this.#options(launch));
    this.#started.push(pi);

    await pi.request("get_state");
    return pi;
  }

  /** Runs one prompt in print mode, where Pi has no UI. */
  print(prompt: string, launch: Launch = {}): Promise<string> {
    return this.run([...loading(launch), "--print", prompt], launch);
  }

  /** Runs a command such as `pi install`, and gives its output. */
  async run(args: string[], launch: Launch = {}): Promise<string> {
    const running = promisify(execFile)(process.execPath, [PI, ...args, ...(launch.args ?? [])], this.#options(launch));
    running.child.stdin?.end();

    const { stdout, stderr } = await running;
    return stdout + stderr;
  }

  async close(): Promise<void> {
    await Promise.all(this.#started.map((pi) => pi.stop()));
    this.model.close();
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Nothing is inherited that could hold the developer's own keys or settings. */
  #options({ cwd = this.project, env }: Launch): { cwd: string; env: NodeJS.ProcessEnv } {
    return { cwd, env: { PATH: process.env.PATH, HOME: this.path, PI_OFFLINE: "1", PI_TELEMETRY: "0", ...env } };
  }
}

const loading = ({ extensions = [EXTENSION] }: Launch): string[] => extensions.flatMap((path) => ["-e", path]);
