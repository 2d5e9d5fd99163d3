import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "../support/random.ts";

const PULLS = 6;
const TRIES = 4;

/** One pull request, and what the simulation knows of it without asking the product. */
class Subject {
  /** Texts that agents asked to post, and whether a call for each was acknowledged. */
  posts = new Map();
  /** For each head, the agents who were told that theirs is its primary review. */
  primaries = new Map();
  /** Stretches of time in which no merge may be decided. */
  obstacles = [];
  /** When each call that could merge began and ended. */
  attempts = [];
  mergedAt = undefined;

  constructor(pull, trivial, file) {
    Object.assign(this, { pull, trivial, file });
  }

  get api() {
    return `/repos/${this.pull.repo}`;
  }

  /** An obstacle counts from when GitHub has confirmed it, until just before it is asked to lift it. */
  raise(kind) {
    this.obstacles.push({ kind, from: Date.now(), until: Infinity });
  }

  lift(kind) {
    for (const obstacle of this.obstacles)
      if (obstacle.kind === kind) obstacle.until = Math.min(obstacle.until, Date.now());
  }
}

export async function createWorld(stack, seed) {
  const random = seeded(seed);
  const policy = { debounceMinutes: 0, ciGraceSeconds: 0, autoMerge: true, reviewers: ["bob"] };
  const repo = await stack.createRepo({ policy, files: { "docs/shared.md": "Shared\n" } });

  const [author, watcher, ...reviewers] = await Promise.all(
    [
      ["alice", "author"],
      ["carol", "watcher"],
      ["bob", "reviewer"],
      ["carol", "reviewer"],
      ["alice", "reviewer"],
    ].map(([login, name]) => stack.agent(login, { name })),
  );

  const subjects = [];
  for (let index = 0; index < PULLS; index++) {
    const trivial = random.chance(0.5);
    const file = index === 0 ? "docs/shared.md" : trivial ? `docs/${index}.md` : `src/${index}.ts`;
    const pull = await repo.openPull({ files: { [file]: "First\n" } });
    const subject = new Subject(pull, file.endsWith(".md"), file);

    await pull.check("test", "in_progress");
    subject.raise("ci");
    subjects.push(subject);

    // The last one is left unattended, unless chance attends to it.
    if (index === PULLS - 1) continue;
    subject.watched = true;
    subject.autoMerge = random.chance(0.25);
    await watcher.call("pr_monitor", { action: "start", ...pull.ref });
    await author.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: subject.autoMerge });
  }

  stack.sandbox.onEvent(({ name, payload }) => {
    if (name !== "pull_request" || payload.action !== "closed" || !payload.pull_request.merged) return;
    subjects.find(({ pull }) => pull.number === payload.number).mergedAt = Date.now();
  });

  let serial = 0;
  return {
    stack,
    random,
    repo,
    subjects,
    author,
    watcher,
    reviewers,
    faults: [],
    unique: () => `text-${seed}-${++serial}-end`,
  };
}

/** Calls as an agent would: it repeats a call that broke off, and gives up on one that is refused. */
export async function persist(world, agent, tool, input) {
  for (let tries = 0; tries < TRIES; tries++) {
    try {
      return await agent.call(tool, input);
    } catch (error) {
      if (/failed unexpectedly|Invalid input/.test(error.message)) world.faults.push(`${tool}: ${error.message}`);
      if (!/again|Repeat|fetch failed|closed|terminated|POST/i.test(error.message)) return undefined;
      await sleep(150);
    }
  }
}
