import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { PermissionOption, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk/unstable";
import type { JobKind } from "../../worker/contract.ts";
import { isRecord } from "../local/shape.ts";

export interface Rule {
  job: JobKind;
  /** The kinds of tool that `--allow` adds. */
  also: ToolKind[];
  worktree: string;
  /** The names of Pullwire's tools. */
  tools: string[];
}

export interface Decision {
  allowed: boolean;
  why: string;
}

const ALLOWED: Record<JobKind, ToolKind[]> = {
  review: ["read", "search", "think"],
  fix: ["read", "search", "think", "edit", "delete", "move", "execute"],
};

const CHANGING_FILES: ToolKind[] = ["edit", "delete", "move"];
const ON_FILES: ToolKind[] = ["read", "search", ...CHANGING_FILES];

/** Agents do not all list a tool's files under `locations`. */
const PATH_KEYS = ["path", "file_path", "filePath", "filepath", "dir_path"];

const GIT_READS = ["diff", "log", "show", "status"];
const GIT_OPTION = /^(--|--(stat|name-only|name-status|oneline|short|no-color)|-[pw]|-[nU]?\d+|-n)$/;
/** A revision or a path. It cannot start an option or leave the worktree, and means nothing to a shell. */
const GIT_OPERAND = /^(?!(.*\/)?\.\.(\/|$))[\w.@][\w.@^~:/-]*$/;

/** The answer to an agent that asks whether it may use a tool. */
export function decide(call: ToolCallUpdate, rule: Rule): Decision {
  const kind = call.kind ?? "other";
  const outside = ON_FILES.includes(kind) && pathsOf(call).find((path) => !isWithin(rule.worktree, path));
  if (outside) return { allowed: false, why: `${outside} is outside the worktree` };

  if (isPullwires(call, rule)) return { allowed: true, why: "it is Pullwire's" };
  if (kind === "execute" && readsGit(commandOf(call) ?? call.title ?? "")) {
    return { allowed: true, why: "it only reads from git" };
  }

  if (![...ALLOWED[rule.job], ...rule.also].includes(kind)) {
    return { allowed: false, why: `a ${rule.job} may not use a tool of the kind "${kind}"` };
  }

  return { allowed: true, why: `a ${rule.job} may use a tool of the kind "${kind}"` };
}

/** The option that gives this answer. One that the agent would remember is the last resort. */
export function optionFor({ allowed }: Decision, options: PermissionOption[]): PermissionOption | undefined {
  const wanted = allowed ? ["allow_once", "allow_always"] : ["reject_once", "reject_always"];
  return wanted.flatMap((kind) => options.filter((option) => option.kind === kind))[0];
}

/** Each agent names an MCP tool in its own way: `mcp__pullwire__x`, `pullwire: x`, `x(repo: …)`. */
function isPullwires(call: ToolCallUpdate, { tools }: Rule): boolean {
  if (commandOf(call) !== undefined || CHANGING_FILES.includes(call.kind ?? "other")) return false;

  const tool = `(${tools.join("|")})`;
  const exact = new RegExp(`^(mcp[_.]+)?pullwire[_./: ]+${tool}$`);
  const alone = new RegExp(`^((call|run|tool)\\w*:? )?(pullwire[_./: ]+)?${tool}($|\\(| \\(pullwire\\b)`, "i");

  // The title of any other kind of tool is a command, a path or an address, which the model chooses.
  const patterns = (call.kind ?? "other") === "other" ? [exact, alone] : [exact];
  return [call.name, call.title].some((name) => patterns.some((pattern) => pattern.test(name ?? "")));
}

function commandOf({ rawInput }: ToolCallUpdate): string | undefined {
  const command = isRecord(rawInput) ? rawInput.command : undefined;
  return command === undefined ? undefined : [command].flat().join(" ");
}

function readsGit(command: string): boolean {
  const [program, verb = "", ...args] = command.trim().split(/ +/);
  const isHarmless = (arg: string): boolean => GIT_OPTION.test(arg) || GIT_OPERAND.test(arg);

  return program === "git" && GIT_READS.includes(verb) && args.every(isHarmless);
}

function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).map((item) => item.type === "diff" && item.path),
    ...PATH_KEYS.map((key) => isRecord(rawInput) && rawInput[key]),
  ].filter((path) => typeof path === "string");
}

function isWithin(worktree: string, path: string): boolean {
  const target = followLinks(isAbsolute(path) ? path : `${worktree}${sep}${path}`);
  return !path.startsWith("~") && target !== undefined && relative(worktree, target).split(sep)[0] !== "..";
}

/** Where a path leads, though its end may not exist yet. A link to nothing leads nowhere that is known. */
function followLinks(path: string): string | undefined {
  if (existsSync(path)) return realpathSync.native(path);

  const parent = followLinks(dirname(path));
  const target = parent && join(parent, basename(path));
  return target && !lstatSync(target, { throwIfNoEntry: false }) ? target : undefined;
}
