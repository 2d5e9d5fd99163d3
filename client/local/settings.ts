import { hash } from "node:crypto";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { editJsonFile, readJsonFile } from "./json-file.ts";
import { fields, listOf, mapOf, text } from "./shape.ts";

export interface Settings {
  /** The name under which the token is kept on this machine. */
  agent: string;
  url: string;
  token: string;
}

/** Each token is kept with its server, so that it is never sent to another. */
const configShape = fields({ agents: mapOf(fields({ url: text, token: text })), trusted: listOf(text) });
type Config = ReturnType<typeof configShape>;

export function configPath(): string {
  const directory = variable("XDG_CONFIG_HOME") ?? join(homedir(), ".config");
  return resolve(variable("PULLWIRE_CONFIG") ?? join(directory, "pullwire", "config.json"));
}

export function readConfig(): Config {
  return readJsonFile(configPath(), configShape);
}

export function isTrusted(root: string): boolean {
  return readConfig().trusted?.includes(root) ?? false;
}

export function setTrusted(root: string, trusted: boolean): void {
  const others = (readConfig().trusted ?? []).filter((path) => path !== root);
  editJsonFile(configPath(), ["trusted"], trusted ? [...others, root] : others);
}

/** `PULLWIRE_AGENT`, or else the host's own name. */
export function agentName(host: string): string {
  return variable("PULLWIRE_AGENT")?.toLowerCase() ?? host;
}

/** The server and the token of this agent. If one is missing, the error says how to get it. */
export function loadSettings(agent: string): Settings {
  const given = { url: variable("PULLWIRE_URL"), token: givenToken() };
  const saved = given.url && given.token ? undefined : readConfig().agents?.[agent];
  const signIn = (server = "<url>"): string =>
    `Run \`pullwire login ${server} --agent ${agent}\`, or set PULLWIRE_URL and PULLWIRE_TOKEN.`;

  const address = given.url ?? saved?.url;
  if (!address) throw new Error(`The agent "${agent}" is not signed in to Pullwire. ${signIn(knownServer(agent))}`);

  const url = serverUrl(address);
  const token = given.token ?? (saved?.url && serverUrl(saved.url) === url ? saved.token : undefined);
  if (!token) throw new Error(`The agent "${agent}" has no token for ${url}. ${signIn(url)}`);
  if (!/^[!-~]+$/.test(token)) throw new Error(`The token holds a space or another stray character. ${signIn(url)}`);

  return { agent, url, token };
}

/** While it is set, no saved token is used. */
export function givenToken(): string | undefined {
  return variable("PULLWIRE_TOKEN");
}

/** A job's agent has its tools and no inbox: it ends its turn, and what happens next is another job. */
export function isJob({ token }: Settings): boolean {
  return token.startsWith("pwj_");
}

/** What to do about a token that the server refuses. */
export function renewal(settings: Settings): string {
  if (isJob(settings)) return "Its job has ended. End your turn.";

  const { agent, url, token } = settings;
  const login = `\`pullwire login ${url} --agent ${agent}\``;
  return token === givenToken() ? `Correct PULLWIRE_TOKEN, or unset it and run ${login}.` : `Run ${login}.`;
}

/** The server that this machine uses, for an agent that has no token yet. */
export function knownServer(agent: string): string | undefined {
  const agents = variable("PULLWIRE_URL") ? {} : (readConfig().agents ?? {});
  const address = variable("PULLWIRE_URL") ?? (agents[agent] ?? Object.values(agents).at(-1))?.url;
  return address && serverUrl(address);
}

export function saveToken({ agent, url, token }: Settings): void {
  editJsonFile(configPath(), ["agents", agent], { url: serverUrl(url), token });
}

/** Its server stays, so that the next login needs no address. */
export function forgetToken(agent: string, url: string): void {
  editJsonFile(configPath(), ["agents", agent], { url });
}

/** The origin of any address of the server, such as its MCP URL or its bare host name. */
export function serverUrl(address: string): string {
  const typed = address.trim();
  const bare = URL.parse(`http://${typed}`);
  const url = URL.parse(typed.includes("://") ? typed : `${bare && isLoopback(bare) ? "http" : "https"}://${typed}`);

  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url))) return url.origin;
  if (url?.protocol === "http:") throw new Error(`${url.origin} would get the token unencrypted. Use https.`);
  throw new Error("The server's address is not a URL. Write it like https://pullwire.example.workers.dev.");
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** Where one reader of an agent's inbox keeps its place. Another token may have another inbox, so it starts afresh. */
export function statePath({ url, token }: Settings, ...reader: string[]): string {
  return join(stateDirectory(), hash("sha256", JSON.stringify([url, token, ...reader])).slice(0, 24));
}

export function stateDirectory(): string {
  if (process.env.PULLWIRE_CONFIG) return join(dirname(configPath()), "pullwire-state");
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "pullwire");
}
