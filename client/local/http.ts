import type { IncomingMessage, RequestOptions } from "node:http";

/**
 * One request, with its answer as a stream of text. `fetch` would add 30 ms to each command, and so would an
 * `import` of node:http, which loads the same library for its WebSocket.
 */
export function send(url: string, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  const { request } = url.startsWith("https:")
    ? process.getBuiltinModule("node:https")
    : process.getBuiltinModule("node:http");

  return new Promise((resolve, reject) => {
    request(url, options, (response) => resolve(response.setEncoding("utf8")))
      .on("error", reject)
      .end(body);
  });
}
