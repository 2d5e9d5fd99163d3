import { styleText } from "node:util";
import { remoteSetUp, shellLine } from "../hosts/set-up.ts";
import { packageRoot } from "../package.ts";
import type { Serving } from "./launch.ts";

export function announce(serving: Serving, stateDirectory: string, json: boolean): void {
  const { url, agents, contract, notes, dashboard, toolsets } = serving;
  if (json) {
    console.log(JSON.stringify(contract));
    return;
  }

  const connections = Object.values(agents).flatMap(({ login, name, token }) => [
    styleText("bold", `Connect ${login}/${name}`),
    ...remoteSetUp(url, token, toolsets).flatMap(({ say, text }) => [`  ${say}`, `    ${text}`]),
    "  Pi:",
    `    PULLWIRE_URL=${url} PULLWIRE_TOKEN=${token} ${shellLine(["pi", "-e", packageRoot])}`,
    "",
  ]);

  const heading = [styleText("bold", `Pullwire is running at ${url}`), `Its state is in ${stateDirectory}.`];
  const link = [styleText("bold", "Open the dashboard, signed in (the link works once):"), `    ${dashboard}`];
  console.log(["", ...heading, "", ...connections, ...notes, "", ...link, "", "Ctrl-C stops it.", ""].join("\n"));
}

/** Prints one thing that happened. Others chose some of these words, so control characters stay off the terminal. */
export function narrate(source: "github" | "pullwire", text: string): void {
  const time = new Date().toTimeString().slice(0, 8);
  const label = styleText(source === "github" ? "magenta" : "cyan", source.padEnd(8));
  console.log(`${styleText("dim", time)}  ${label}  ${text.replace(/[^\P{Cc}\n]/gu, " ")}`);
}
