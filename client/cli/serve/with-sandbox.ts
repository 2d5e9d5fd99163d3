import { DEFAULT_REPO } from "../../../sandbox/demo/actor.ts";
import { Demo } from "../../../sandbox/demo/demo.ts";
import { TEAM_REPOS } from "../../../sandbox/demo/scene.ts";
import type { Sandbox } from "../../../sandbox/index.ts";
import { DEFAULT_AGENT, enrol, type Launch, launchWorker, type Serving } from "./launch.ts";
import { narrate } from "./output.ts";
import { openSandbox, sandboxBindings } from "./sandbox.ts";
import type { State } from "./state.ts";
import { enrolTeam } from "./team.ts";
import type { LocalWorker } from "./worker.ts";

type Users = Record<string, { github: string; token?: string }>;

/** Serves the sandbox as its GitHub App, and plays the demo unless a script is in charge. */
export async function start(launch: Launch): Promise<Serving> {
  const { options, state } = launch;

  const sandbox = await openSandbox(state, options.port === 0 ? 0 : options.port + 1);
  launch.onClose(() => sandbox.close());

  // The scene is set in the past, with the sandbox's clock turned back, so no webhook may go out meanwhile.
  if (!options.json) sandbox.deliverTo(undefined);
  const demo = new Demo(sandbox, (text) => narrate("github", text));
  const notes = options.json ? [] : await demo.prepare();

  const worker = await launchWorker(launch, sandboxBindings(sandbox));
  sandbox.deliverTo(`${worker.url}/webhook`);

  const users = await enrolPeople(worker, state, sandbox);
  const owner = { login: demo.host.login, githubToken: demo.host.token };
  const agents = await enrol(worker, state, owner, options.agent ?? [DEFAULT_AGENT]);
  await worker.loadRepository(DEFAULT_REPO);

  const { url } = worker;
  const contract = { url, github: sandbox.url, webhookSecret: sandbox.webhookSecret, repo: DEFAULT_REPO, users };
  if (options.json) return { url, agents, contract: options.agent ? { ...contract, agents } : contract, notes };

  for (const repo of TEAM_REPOS) await worker.loadRepository(repo);
  const call = await enrolTeam(launch, worker, sandbox);
  launch.onClose(() => demo.stop());

  const dashboard = await worker.signInLink(demo.host.token);

  // An agent has no other way to the sandbox's issues and CI than the optional toolsets.
  return { url, agents, contract, notes, dashboard, toolsets: "all", hushed: TEAM_REPOS, begin: () => demo.play(call) };
}

async function enrolPeople(worker: LocalWorker, state: State, sandbox: Sandbox): Promise<Users> {
  const users: Users = {};

  for (const [login, { github }] of Object.entries(sandbox.users)) {
    const names = login.endsWith("[bot]") ? [] : [DEFAULT_AGENT];
    const agents = await enrol(worker, state, { login, githubToken: github }, names);
    users[login] = { github, token: agents[DEFAULT_AGENT]?.token };
  }

  return users;
}
