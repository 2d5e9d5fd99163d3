import { TEAM } from "../../../sandbox/demo/stories.ts";
import type { CallTool } from "../../../sandbox/demo/work.ts";
import type { Sandbox } from "../../../sandbox/index.ts";
import { Connection } from "../../local/connection.ts";
import { readInbox } from "../../local/inbox.ts";
import { enrol, type Launch } from "./launch.ts";
import type { LocalWorker } from "./worker.ts";

/** Keeps the socket open that a host would. Revoking the token on the dashboard ends it, as it should. */
async function stayConnected(connection: Connection, signal: AbortSignal): Promise<void> {
  for await (const _page of readInbox(connection, { signal })) {
    // The demo's agents follow a script, and need none of the events.
  }
}

/** Gives the demo's agents tokens of their own, so that they use the Worker as any other client does. */
export async function enrolTeam({ state, onClose }: Launch, worker: LocalWorker, sandbox: Sandbox): Promise<CallTool> {
  const connections = new Map<string, Connection>();
  const stopped = new AbortController();
  onClose(() => stopped.abort());

  for (const [login, names] of Object.entries(TEAM)) {
    const grants = await enrol(worker, state, { login, githubToken: sandbox.tokenOf(login) }, names);

    for (const [agent, { token }] of Object.entries(grants)) {
      const connection = new Connection({ agent, url: worker.url, token });
      connections.set(`${login}/${agent}`, connection);
      stayConnected(connection, stopped.signal).catch(() => {});
    }
  }

  return async (agent, tool, input) => {
    const connection = connections.get(agent);
    if (!connection) throw new Error(`${agent} is not one of the demo's agents.`);

    return JSON.parse(await connection.call(tool, input));
  };
}
