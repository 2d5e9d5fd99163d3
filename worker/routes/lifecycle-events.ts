import type { Env } from "../durable/env.ts";

/** Takes the events that change where the App is installed, or who may see what. */
export async function takeLifecycleEvent(_env: Env, _event: string, _payload: object): Promise<void> {}
