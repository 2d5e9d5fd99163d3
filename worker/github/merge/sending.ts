import type { GitHub } from "../client.ts";

/** Makes `send` the client's way onto the network. It is called once the token is in hand, and for each retry. */
export function sendingThrough(github: GitHub, send: (request: () => Promise<Response>) => Promise<Response>): GitHub {
  github.hook.before("request", (options) => {
    options.request = { ...options.request, fetch: (url: string, init: RequestInit) => send(() => fetch(url, init)) };
  });

  return github;
}
