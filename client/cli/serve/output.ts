import { styleText } from "node:util";
import type { Serving } from "./launch.ts";

export function announce({ url, agents, contract, notes }: Serving, stateDirectory: string, json: boolean): void {
  if (json) {
    console.log(JSON.stringify(contract));
    return;
  }

  const connections = Object.entries(agents).flatMap(([name, { login, token }]) => {
    const authorization = `Bearer ${token}`;
    const server = { type: "http", url: `${url}/mcp`, headers: { Authorization: authorization } };

    return [
      styleText("bold", `Connect ${login}/${name}`),
      "  Claude Code:",
      `    claude mcp add --transport http pullwire ${server.url} --header "Authorization: ${authorization}"`,
      "  Other MCP hosts:",
      `    ${JSON.stringify({ mcpServers: { pullwire: server } })}`,
      "",
    ];
  });

  const heading = [styleText("bold", `Pullwire is running at ${url}`), `Its state is in ${stateDirectory}.`];
  console.log(["", ...heading, "", ...connections, ...notes, "", "Ctrl-C stops it.", ""].join("\n"));
}

/** Prints one thing that happened. Others chose some of these words, so control characters stay off the terminal. */
export function narrate(source: "github" | "pullwire", text: string): void {
  const time = new Date().toTimeString().slice(0, 8);
  const label = styleText(source === "github" ? "magenta" : "cyan", source.padEnd(8));
  console.log(`${styleText("dim", time)}  ${label}  ${text.replace(/[^\P{Cc}\n]/gu, " ")}`);
}
