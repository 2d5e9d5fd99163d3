import { Cast } from "../../sandbox/demo/actor.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { Actions, MINUTE, type Outcome, PASSING } from "../../test/ci/ci-scene.ts";
import type { Random } from "../../test/support/random.ts";
import { createRepo, type Repo } from "../../test/support/repo.ts";
import type { Stack } from "../../test/support/stack.ts";
import { Model, type Reading, Transcript } from "./model.ts";
import type { Checkout, Playbook } from "./playbook.ts";
import { EDIT_NAMES, EDITS, type Edit, FIRST_CHANGE, Project } from "./project.ts";

const LEGS = ["unit (20)", "unit (22)", "unit (24)"];
const TO_MEND = 5 * MINUTE;
/** Longer than any debounce. */
const PAUSE = 6 * MINUTE;

const STAGES = ["opening", "first round", "failure", "flake", "second round", "threads", "conflict", "merge"] as const;
type Stage = (typeof STAGES)[number];

interface Setting {
  stack: Stack;
  playbook: Playbook;
  project: Project;
  repo: Repo;
  pull: Pull;
  author: Model;
  reviewer: Model;
}

/** Plays one pull request from its opening to its merge, and gives all that its two agents read. */
export async function playLife(stack: Stack, playbook: Playbook, random: Random): Promise<Reading[]> {
  const project = new Project(random);
  const files = { ...project.rewrite(), "AGENTS.md": project.text(200) };
  const repo = await createRepo(new Cast(stack.sandbox), `shop-${random.below(1e6)}`, {
    policy: { reviewers: ["bob"] },
    files,
  });

  // The flake has been seen before, in someone else's pull request.
  await new Actions(stack).flake(await repo.openPull(), { e2e: project.flake() });

  const issue = { title: project.text(5), body: project.text(60) };
  const { number } = await stack.carol.rest<{ number: number }>(`POST /repos/${repo.name}/issues`, issue);
  const pull = await repo.openPull({
    branch: "cart-total",
    files: project.rewrite(FIRST_CHANGE),
    title: project.text(5),
    body: `${project.text(50)}\n\nFixes #${number}`,
  });

  const transcript = new Transcript();
  const modelOf = async (login: string, name: string): Promise<Model> => {
    const agent = await stack.agent(login, { name, toolsets: playbook.toolsets });
    await agent.drain();
    return new Model(agent, name, transcript, pull.ref);
  };
  const [author, reviewer] = [await modelOf("alice", "author"), await modelOf("bob", "reviewer")];
  const life = new Life({ stack, playbook, project, repo, pull, author, reviewer });

  for (const stage of STAGES) {
    transcript.stage = stage;
    await life[stage]();
  }
  return transcript.readings;
}

/** Each stage ends once the author has dealt with it, and throws if what the author read did not lead to that. */
class Life implements Record<Stage, () => Promise<void>>, Checkout {
  readonly #setting: Setting;
  readonly #actions: Actions;
  readonly #made = new Set<Edit>();
  #run = 0;
  #firstTask = {};
  /** What happens while the author is at work. */
  #meanwhile: (() => Promise<void>) | undefined;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#actions = new Actions(setting.stack);
  }

  async opening(): Promise<void> {
    const { author, playbook, project, pull } = this.#setting;
    const texts = { whatChanged: project.text(20), howVerified: project.text(15), whyReady: project.text(10) };
    await this.#startCi();

    await author.call("pr_monitor", { action: "start", ...playbook.start });
    await author.call("pr_stabilize");
    await author.call("pr_self_review", { reviewedSha: pull.headSha, ...texts });
    await author.call("pr_request_review");
    await this.#authorActs();
  }

  /** One leg of a matrix fails, and the others follow. */
  async failure(): Promise<void> {
    const { project, stack } = this.#setting;
    const [first = "", ...others] = LEGS;
    const rest = Object.fromEntries(others.map((leg) => [leg, project.failedTest()]));

    await stack.advance(9 * MINUTE);
    await this.#actions.report(this.#run, { [first]: project.failedTest() });
    this.#meanwhile = () => this.#actions.finish(this.#run, { ...rest, e2e: PASSING });
    await this.#authorActs("test");
  }

  async flake(): Promise<void> {
    const { pull, project } = this.#setting;

    await this.#endCi({ e2e: project.flake() });
    if ((await this.#actions.attempt(pull.repo, this.#run)) !== 2) throw new Error("The flake was not re-run.");
    await this.#endCi();
  }

  async "first round"(): Promise<void> {
    this.#firstTask = await this.#review({}, "request-changes", this.#setting.project.finding());
    await this.#authorActs("finding");
  }

  async "second round"(): Promise<void> {
    const input = this.#setting.playbook.claimAgain(this.#firstTask);

    await this.#review(input, "approve", { id: "empty-cart", status: "resolved" });
    await this.#authorActs();
  }

  async threads(): Promise<void> {
    const { pull, project, stack } = this.#setting;

    await pull.as(stack.actor("ci[bot]")).review(
      "COMMENT",
      "",
      [0, 1, 2, 3, 4, 5].map((at) => project.botRemark(at)),
    );
    await pull.as(stack.carol).review(
      "COMMENT",
      "",
      [6, 7].map((at) => project.remark(at)),
    );
    await stack.quiet();
    await stack.advance(PAUSE);
    await this.#authorActs("threads");
    await this.#endCi();
  }

  async conflict(): Promise<void> {
    const { repo, project } = this.#setting;

    await repo.push(project.clash());
    await this.#authorActs("conflict");
    await this.#endCi();
  }

  async merge(): Promise<void> {
    const { pull, stack } = this.#setting;

    const { blockers } = await (await stack.agent("carol")).call<{ blockers: object[] }>("pr_status", pull.ref);
    if (blockers.length > 0) throw new Error(`It is not ready: ${JSON.stringify(blockers)}`);

    await pull.as(stack.carol).merge();
    await this.#authorActs();
  }

  head(): string {
    return this.#setting.pull.headSha.slice(0, 7);
  }

  async mend(text: string): Promise<boolean> {
    const { pull, project, stack } = this.#setting;
    const edit = EDIT_NAMES.find((name) => !this.#made.has(name) && text.includes(EDITS[name].need));
    if (!edit) return false;

    await this.#meanwhile?.();
    this.#meanwhile = undefined;
    await stack.advance(TO_MEND);

    const files = project.rewrite(EDITS[edit].lines);
    await (edit === "conflict" ? pull.rebase(files) : pull.push(files));
    this.#made.add(edit);
    await this.#startCi();
    return true;
  }

  async #review(input: Record<string, unknown>, event: string, finding: object): Promise<object> {
    const { reviewer, project } = this.#setting;
    if (!(await reviewer.wake())?.includes("review_claim")) throw new Error("The reviewer was not asked.");

    const task = await reviewer.call<{ headSha: string }>("review_claim", input);
    const review = { event, summary: project.text(30), reviewedSha: task.headSha, findings: [finding] };
    const { status } = await reviewer.call<{ status: string }>("review_complete", review);
    if (status !== "completed") throw new Error(`The review is ${status}.`);

    return task;
  }

  async #authorActs(expected?: Edit): Promise<void> {
    const { author, playbook, stack } = this.#setting;
    const wake = (): Promise<string | undefined> => stack.quiet().then(() => author.wake());

    for (let message = await wake(); message; message = await wake()) await playbook.act(author, message, this);
    if (expected && !this.#made.has(expected)) throw new Error(`The author did not learn of the ${expected}.`);
  }

  async #startCi(): Promise<void> {
    this.#run = this.#actions.start(this.#setting.pull);

    await this.#actions.report(this.#run, Object.fromEntries([...LEGS, "e2e"].map((job) => [job, {}])));
  }

  async #endCi(failed: Record<string, Outcome> = {}): Promise<void> {
    const { stack } = this.#setting;
    const passed = Object.fromEntries([...LEGS, "e2e"].map((job) => [job, PASSING]));

    await stack.advance(9 * MINUTE);
    await this.#actions.finish(this.#run, { ...passed, ...failed });
    await this.#authorActs();
    await stack.advance(PAUSE);
    await this.#authorActs();
  }
}
