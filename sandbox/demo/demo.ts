import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "../index.ts";
import type { WebhookEvent } from "../webhooks/courier.ts";
import { type Actor, Cast, DEFAULT_REPO } from "./actor.ts";
import { type Pause, runCi } from "./ci.ts";
import { describeEvent } from "./narration.ts";
import { CHECKOUT, exercise } from "./project.ts";
import type { Pull } from "./pull.ts";
import { playQueueStory } from "./queue-story.ts";
import { setScene, TEAM_REPOS } from "./scene.ts";
import { deadlock, slowReview, stories } from "./stories.ts";
import { playDeadlock, playSlowReview, playStory } from "./story.ts";
import { createCheckoutRepo, playUnattendedStory } from "./unattended-story.ts";
import { type CallTool, STORY_BRANCHES } from "./work.ts";

const NEW_HEAD_ACTIONS = ["opened", "reopened", "synchronize"];
const REST_SECONDS = 100;
const QUEUE_REST_SECONDS = 400;

interface Listed {
  number: number;
  title: string;
  head: { ref: string };
}

/** A small team and its agents at work, with CI that answers every push. acme/widgets is left to the user. */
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
    await createCheckoutRepo(this.host);
    if ((await this.#list(DEFAULT_REPO, "all")).length === 0) await setScene(this.#sandbox, this.#cast);

    for (const repo of TEAM_REPOS) {
      const unfinished = (await this.#list(repo, "open")).filter(({ head }) => head.ref.startsWith(STORY_BRANCHES));
      for (const { number } of unfinished) await (await this.host.pull(number, repo)).close();
    }

    const waiting = (await this.#list(DEFAULT_REPO, "open")).find(({ title }) => title === exercise.title);
    return this.#invitation(await (waiting ? this.host.pull(waiting.number) : this.host.openPull(exercise)));
  }

  play(call: CallTool): void {
    const stage = { cast: this.#cast, call, pause: this.#pause };
    this.#sandbox.onEvent((event) => this.#react(event));

    this.#inBackground(async () => {
      for (const { number } of await this.#list(DEFAULT_REPO, "open")) this.#startCi(DEFAULT_REPO, number);
    });
    this.#inBackground(() => playDeadlock(stage, deadlock));
    this.#inBackground(() => playSlowReview(stage, slowReview));

    // All start within a minute, which fills the dashboard. Then each rests, which keeps within the API budget.
    this.#repeat(() => playQueueStory(stage), { after: 3, rest: QUEUE_REST_SECONDS });
    this.#repeat(() => playUnattendedStory(stage), { after: 2, rest: REST_SECONDS });
    for (const [position, story] of stories.entries()) {
      this.#repeat(() => playStory(stage, story), { after: 1 + position * 9, rest: REST_SECONDS });
    }
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await Promise.all(this.#tasks);
  }

  /** A person's GitHub token, and the URL by which git then reaches a repository. */
  accessOf(login: string, repo: string): { token: string; remote: string } {
    const { token } = this.#cast.actor(login);
    const remote = new URL(`/${repo}.git`, this.#sandbox.url);
    remote.username = login;
    remote.password = token;

    return { token, remote: remote.href };
  }

  #invitation({ repo, number, branch }: Pull): string[] {
    const { remote } = this.accessOf(this.host.login, repo);

    return [
      `A sandbox at ${this.#sandbox.url} stands in for GitHub. Check out ${this.host.login}'s pull request:`,
      `    git clone --branch ${branch} ${remote}`,
      "Then start your agent in that folder, and ask it:",
      `    Monitor ${repo}#${number} with Pullwire, and fix what blocks it until it is ready.`,
      `Meanwhile, the dashboard's Jobs page shows runners taking a change in ${CHECKOUT} from opened to merged.`,
    ];
  }

  #react(event: WebhookEvent): void {
    if (this.#stopped.signal.aborted) return;

    const line = describeEvent(event);
    if (line && !TEAM_REPOS.includes(event.repo ?? "")) this.#say(line);

    const { name, action = "", repo, number } = event;
    if (name === "pull_request" && NEW_HEAD_ACTIONS.includes(action) && repo && number) this.#startCi(repo, number);
  }

  #startCi(repo: string, number: number): void {
    const { ci } = this.host;
    this.#inBackground(async () => runCi(ci, await ci.pull(number, repo), this.#pause));
  }

  #repeat(play: () => Promise<void>, seconds: { after: number; rest: number }): void {
    this.#inBackground(async () => {
      await this.#pause(seconds.after);

      for (;;) {
        await play().catch((error: unknown) => this.#complain(error));
        await this.#pause(seconds.rest * (0.2 + 1.6 * Math.random()));
      }
    });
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

  #list(repo: string, state: "open" | "all"): Promise<Listed[]> {
    return this.host.rest(`GET /repos/${repo}/pulls`, { state, per_page: 100 });
  }
}
