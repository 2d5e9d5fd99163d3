export const QUEUE_BRANCHES = "pullwire/queue/";
/** Each passes alone, and a tree with both fails. */
export const CLASHING = ["src/exports.ts", "src/imports.ts"];
/** A tree with this file fails. */
export const BROKEN = "broken.txt";

const FLAKY = 0.07;
const LATE = 0.4;

/** A commit's parents and tree, with each file's blob by its path. */
export async function readCommit({ stack, repo }, sha) {
  const get = (path, params) => stack.alice.rest(`GET /repos/${repo.name}/git/${path}`, params);
  const { tree, parents } = await get(`commits/${sha}`);
  const entries = (await get(`trees/${tree.sha}`, { recursive: 1 })).tree.filter(({ type }) => type === "blob");

  const files = new Map(entries.map((entry) => [entry.path, entry.sha]));
  return { sha, tree: tree.sha, parents: parents.map((parent) => parent.sha), files };
}

/** The CI of the commits that no person pushed to a pull request: batches, the queue's updates, restacks, and the base. */
export class Ci {
  /** One for each batch: its number, members and commit, and its `conclusion` once it has one. */
  batches = [];
  /** Grows with each run, so it shows whether the queue is still at work. */
  started = 0;
  isFlaky = true;
  #world;
  #underWay = [];
  #late = [];

  constructor(world) {
    this.#world = world;

    world.stack.sandbox.onEvent(({ name, action, payload }) => {
      if (name === "pull_request" && action === "opened") this.#start(this.#testBatch(payload.pull_request));
      if (name === "push" && payload.ref === "refs/heads/main") this.#start(this.#testBase(payload.after));
      else if (name === "push") this.#start(this.#testUpdate(payload));
    });
  }

  /** Lets the late runs go on, and waits until every run that has started has ended or is late. */
  async catchUp() {
    for (const goOn of this.#late.splice(0)) this.#start(goOn());
    while (this.#underWay.length > 0) await Promise.all(this.#underWay.splice(0));
  }

  /** A run can outlast the sandbox. Its error is thrown only to one who waits for it. */
  #start(run) {
    this.#underWay.push(run);
    run.catch(() => {});
  }

  async #soonOrLate(step) {
    if (this.#world.random.chance(LATE)) this.#late.push(step);
    else await step();
  }

  #conclusionOf({ files }) {
    const fails = files.has(BROKEN) || CLASHING.every((path) => files.has(path));

    return fails || (this.isFlaky && this.#world.random.chance(FLAKY)) ? "failure" : "success";
  }

  #check(sha, conclusion) {
    const { stack, repo } = this.#world;
    const run = { name: "test", head_sha: sha, status: "completed", conclusion };

    return stack.alice.ci.rest(`POST /repos/${repo.name}/check-runs`, run);
  }

  /** The workflow passes at once, and the check that decides may end late. */
  async #testBatch({ number, head, body }) {
    const { stack, repo } = this.#world;
    if (!head.ref.startsWith(QUEUE_BRANCHES)) return;

    const members = [...body.matchAll(/^- #(\d+)/gm)].map(([, member]) => Number(member));
    const batch = { number, members, ...(await readCommit(this.#world, head.sha)) };
    this.batches.push(batch);
    this.started++;

    const pull = await stack.alice.pull(number, repo.name);
    await pull.check("test", "in_progress", { sha: head.sha });
    await stack.sandbox.playRun({ repo: repo.name, sha: head.sha, workflow: "Build" }, { "build (ubuntu)": "success" });

    await this.#soonOrLate(() => {
      batch.conclusion = this.#conclusionOf(batch);
      return pull.check("test", batch.conclusion, { sha: head.sha });
    });
  }

  async #testUpdate({ ref, after, forced, head_commit: commit }) {
    const { subjects, queued, layers, restacks } = this.#world;
    const subject = [...subjects, ...queued, ...layers].find(({ pull }) => ref === `refs/heads/${pull.branch}`);
    const isRestack = (forced && subject?.parent) || commit?.message.startsWith("Merge the base branch");
    if (!subject || !(isRestack || commit?.message.startsWith("Merge branch"))) return;
    if (isRestack) restacks.push(ref);

    this.started++;
    const conclusion = this.#conclusionOf(await readCommit(this.#world, after));
    const report = () => this.#check(after, conclusion);
    await this.#soonOrLate(conclusion === "failure" ? () => subject.obstacles.begin("ci", report) : report);
  }

  /** It is silent while the base is sound, as where CI runs only on pull requests. */
  async #testBase(sha) {
    const { files } = await readCommit(this.#world, sha);

    if (files.has(BROKEN)) await this.#soonOrLate(() => this.#check(sha, "failure"));
  }
}
