import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "../index.ts";
import type { WebhookEvent } from "../webhooks/courier.ts";
import { type Actor, Cast, DEFAULT_REPO } from "./actor.ts";
import { type Pause, runCi } from "./ci.ts";
import { describeEvent } from "./narration.ts";
import { draft, exercise, project, stories, upgrade } from "./project.ts";
import type { Pull } from "./pull.ts";
import { playStory, STORY_BRANCHES } from "./story.ts";

const NEW_HEAD_ACTIONS = ["opened", "reopened", "synchronize"];

interface Listed {
  number: number;
  title: string;
  head: { ref: string };
}

/** A small team at work in acme/widgets, with CI that answers every push. */
export class Demo {
  /** Whose agent the user plays. */
  readonly host: Actor;
  readonly #sandbox: Sandbox;
  readonly #cast: Cast;
  readonly #say: (text: string) => void;
  readonly #stopped = new AbortController();
  readonly #tasks = new Set<Promise<void>>();
  readonly #pause: Pause = (seconds) => sleep(seconds * 1000, undefined, { signal: this.#stopped.signal });

  constructor(sandbox: Sandbox, say: (text: string) => void) {
    this.#sandbox = sandbox;
    this.#cast = new Cast(sandbox);
    this.#say = say;
    this.host = this.#cast.actor("alice");
  }

  /** Sets the scene, or picks it up from an earlier start. Gives the lines that tell the user what to try. */
  async prepare(): Promise<string[]> {
    if ((await this.#list("all")).length === 0) {
      await this.host.branch("main").push(project, "Start the shop");
      await this.host.openPull({ ...exercise, branch: "discount-codes" });
      await this.#cast.actor("dependabot[bot]").openPull(upgrade);
      await this.#cast.actor("carol").openPull(draft);
    }

    const open = await this.#list("open");
    for (const { number } of open.filter(({ head }) => head.ref.startsWith(STORY_BRANCHES))) {
      await (await this.host.pull(number)).close();
    }

    const waiting = open.find(({ title }) => title === exercise.title);
    return this.#invitation(await (waiting ? this.host.pull(waiting.number) : this.host.openPull(exercise)));
  }

  play(): void {
    this.#sandbox.onEvent((event) => this.#react(event));

    this.#inBackground(async () => {
      for (const { number } of await this.#list("open")) this.#startCi(DEFAULT_REPO, number);

      while (!this.#stopped.signal.aborted) {
        for (const story of stories) {
          await this.#pause(10);
          await playStory(this.#cast, story, this.#pause).catch((error: unknown) => this.#complain(error));
        }
      }
    });
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await Promise.all(this.#tasks);
  }

  #invitation({ repo, number, branch }: Pull): string[] {
    const remote = new URL(`/${repo}.git`, this.#sandbox.url);
    remote.username = this.host.login;
    remote.password = this.host.token;

    return [
      `A sandbox at ${this.#sandbox.url} stands in for GitHub. Check out ${this.host.login}'s pull request:`,
      `    git clone --branch ${branch} ${remote}`,
      "Then start your agent in that folder, and ask it:",
      `    Monitor ${repo}#${number} with Pullwire, and fix what blocks it until it is ready.`,
    ];
  }

  #react(event: WebhookEvent): void {
    if (this.#stopped.signal.aborted) return;

    const line = describeEvent(event);
    if (line) this.#say(line);

    const { name, action = "", repo, number } = event;
    if (name === "pull_request" && NEW_HEAD_ACTIONS.includes(action) && repo && number) this.#startCi(repo, number);
  }

  #startCi(repo: string, number: number): void {
    const { ci } = this.host;
    this.#inBackground(async () => runCi(ci, await ci.pull(number, repo), this.#pause));
  }

  #inBackground(work: () => Promise<void>): void {
    const task = work()
      .catch((error: unknown) => this.#complain(error))
      .finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
  }

  /** The user may close or change anything under the players' hands, which must not end the demo. */
  #complain(error: unknown): void {
    if (!this.#stopped.signal.aborted) this.#say(`A step of the demo was left out: ${error}`);
  }

  #list(state: "open" | "all"): Promise<Listed[]> {
    return this.host.rest(`GET /repos/${DEFAULT_REPO}/pulls`, { state, per_page: 100 });
  }
}
