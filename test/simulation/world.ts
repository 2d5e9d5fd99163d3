import { setTimeout as sleep } from "node:timers/promises";
import { GATE } from "../merge/gate-check-scene.ts";
import { requiring } from "../merge/queue-scene.ts";
import { seeded } from "../support/random.ts";
import { Ci } from "./ci.ts";
import { hasGateCheck } from "./gate-check-invariants.ts";
import { History } from "./history.ts";
import { FOR_PEOPLE } from "./rebases.ts";

const TRIES = 4;
const BROKE_OFF = /fetch failed|closed|terminated|POST/i;

/** One pull request, and what the simulation knows of it without asking the product. */
class Subject {
  /** Texts that agents asked to post, and whether a call for each was acknowledged. */
  posts = new Map();
  /** For each head, the agents who were told that theirs is its primary review. */
  primaries = new Map();
  /** A rebase carries a review to the next head, so several heads can have the same one. */
  primaryUrls = new Set();
  /** What forbids a merge: `ci`, `workflow`, `feedback`, `hold-label`, `hold`, `stop` and `take-out`. */
  obstacles = new History();
  /** Who has a monitor on it. The kind is the agent. */
  monitors = new History();
  /** Each call that could merge: when it began and ended, and its result. */
  attempts = [];
  mergedAt = undefined;
  mergeSha = undefined;
  mergedByHand = false;

  constructor(pull, { file, text, parent, watched = true, autoMerge = false }) {
    Object.assign(this, { pull, file, text, parent, watched, autoMerge, trivial: file.endsWith(".md") });
  }

  get api() {
    return `/repos/${this.pull.repo}`;
  }

  /** The answer to the agent's last start of a monitor, unless it may have stopped that since. */
  startBy(agent) {
    return this.monitors.standing().findLast(({ kind }) => kind === agent)?.answer;
  }

  /** The obstacles that stood for all of this time. A check binds only its own commit. */
  obstaclesOf(head, from, until) {
    return this.obstacles.standing(from, until).filter(({ answer }) => (answer.head_sha ?? head) === head);
  }

  /** As events name it. */
  get name() {
    return `${this.pull.repo}#${this.pull.number}`;
  }
}

export function allSubjects({ subjects, queued, layers }) {
  return [...subjects, ...queued, ...layers];
}

/** Adds it to `subjects`. */
export async function openSubject({ repo, random }, subjects, traits = {}) {
  const ownFile = random.chance(0.7) ? `docs/${subjects.length}.md` : `src/${subjects.length}.ts`;
  const { file = ownFile, text = "First\n", parent } = traits;
  const pull = await repo.openPull({ files: { [file]: text }, base: parent?.pull.branch });
  const subject = new Subject(pull, { autoMerge: random.chance(0.5), ...traits, file });

  subjects.push(subject);
  await subject.obstacles.begin("ci", () => pull.check("test", "in_progress"));
  return subject;
}

async function openSubjects(world) {
  const open = (traits) => openSubject(world, world.subjects, traits);

  await open({ file: "docs/shared.md" });
  await open({ parent: await open() });
  await open();
  await open({ file: FOR_PEOPLE, autoMerge: true });
  // This one is left unattended, unless chance attends to it.
  await open({ watched: false, autoMerge: false });
}

export function mustBeUpToDate(seed) {
  return seed % 4 === 3;
}

/** Admins are exempt, so that alice can still push to the base, and so that only Pullwire holds her merges to it. */
function addRule({ stack, repo }, name, rule) {
  return stack.alice.rest(`POST /repos/${repo.name}/rulesets`, {
    name,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    bypass_actors: [{ actor_type: "OrganizationAdmin" }],
    rules: [rule],
  });
}

/** Notes when things happen on GitHub, whether or not their webhooks arrive. */
function observe(world, { name, payload }) {
  const { pushes, passedAt } = world;
  const { action, pull_request: pull, check_run: run } = payload;
  const at = Date.now();

  if (name === "push" && !payload.deleted) pushes.push({ ref: payload.ref, sha: payload.after, at });
  if (run?.name === "test" && run.conclusion === "success" && !passedAt.has(run.head_sha))
    passedAt.set(run.head_sha, at);

  const subject = allSubjects(world).find((one) => one.pull.number === pull?.number);
  if (subject && action === "closed" && pull.merged)
    Object.assign(subject, { mergedAt: at, mergeSha: pull.merge_commit_sha });
}

export async function createWorld(stack, seed) {
  const random = seeded(seed);
  const policy = {
    debounceMinutes: 0,
    ciGraceSeconds: 0,
    autoMerge: true,
    reviewers: ["bob"],
    jobs: { firstChanceMinutes: 0, maxPerDay: 1000 },
    require: { humanApproval: [FOR_PEOPLE] },
    gateCheck: hasGateCheck(seed),
  };
  const repo = await stack.createRepo({ policy, files: { "docs/shared.md": "Shared\n" } });
  await admitGuest({ stack, repo });

  const [author, watcher, guest, ...reviewers] = await Promise.all(
    [
      ["alice", "author"],
      ["carol", "watcher"],
      ["mallory", "guest"],
      ["bob", "reviewer"],
      ["carol", "reviewer"],
      ["alice", "reviewer"],
    ].map(([login, name]) => stack.agent(login, { name })),
  );

  let serial = 0;
  const world = {
    stack,
    seed,
    random,
    repo,
    policy,
    /** These meet every move. */
    subjects: [],
    /** These are opened later, ready to merge, and are disturbed only now and then. */
    queued: [],
    /** A stack, bottom first, that meets only faults. */
    layers: [],
    /** The branch of each head that Pullwire or GitHub made for a stacked pull request. */
    restacks: [],
    /** Starts and stops its monitors, and is the only one to merge. */
    author,
    /** Keeps its monitors and its access throughout. */
    watcher,
    /** Loses and regains its access. */
    guest,
    listeners: { author, watcher, guest },
    reviewers,
    /** What forbids every merge in the repository: `freeze` and `pause`. */
    obstacles: new History(),
    /** Each push to any branch: its ref, its commit and its time. */
    pushes: [],
    /** By commit, when the check `test` first passed. */
    passedAt: new Map(),
    /** The base's tip each time that the queue had nothing left to do, and the trees that were tested by then. */
    rests: [],
    batchWasChanged: false,
    batchWasMerged: false,
    /** What the product got wrong in the middle of the play, for the invariants to report. */
    crashes: [],
    refusedStops: [],
    silences: [],
    unique: () => `text-${seed}-${++serial}-end`,
  };

  stack.sandbox.onEvent((event) => observe(world, event));
  world.ci = new Ci(world);
  if (mustBeUpToDate(seed)) await addRule(world, "Up to date", requiring("test", true));
  if (hasGateCheck(seed)) await addRule(world, "The gate", requiring(GATE));
  await openSubjects(world);

  for (const subject of world.subjects.filter(({ watched }) => watched)) {
    await Promise.all([watcher, author, guest].map((agent) => startMonitor(world, subject, agent)));
  }

  return world;
}

export function admitGuest({ stack, repo }) {
  return stack.alice.rest(`PUT /repos/${repo.name}/collaborators/mallory`, { permission: "push" });
}

export function startMonitor(world, subject, agent) {
  const autoMerge = agent === world.author ? subject.autoMerge : undefined;

  return subject.monitors.begin(agent, async () => {
    const result = await persist(world, agent, "pr_monitor", { action: "start", ...subject.pull.ref, autoMerge });
    return ["started", "already-monitoring"].includes(result?.status) && result;
  });
}

/** Calls as an agent would: it repeats a call that broke off, and gives up on one that is refused. */
export async function persist(world, agent, tool, input) {
  for (let tries = 0; tries < TRIES; tries++) {
    try {
      return await agent.call(tool, input);
    } catch (error) {
      if (/failed unexpectedly|Invalid input/.test(error.message)) world.crashes.push(`${tool}: ${error.message}`);
      if (!BROKE_OFF.test(error.message) && !/again|Repeat/i.test(error.message)) return undefined;
      await sleep(150);
    }
  }
}

/** For a call that only takes something away. It may break off while the Worker restarts, but no answer may be "no". */
export async function insist(world, what, call) {
  for (let tries = 0; tries < TRIES; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!BROKE_OFF.test(error.message)) return void world.refusedStops.push(`${what}: ${error.message}`);
      await sleep(150);
    }
  }
}
