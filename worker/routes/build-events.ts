import type { Env } from "../durable/env.ts";

/** Takes the events that end a build which someone may be watching. */
export async function takeBuildEvent(_env: Env, _event: string, _payload: object): Promise<void> {}
