import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Budget } from "../budget.ts";
import { found, Refusal, Unimplemented } from "../errors.ts";
import { authorize, type Caller, canSee, type Need } from "../model/access.ts";
import { findIssue } from "../model/issues.ts";
import { asPull } from "../model/pulls.ts";
import type { Issue, Pull, Repo, Role } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";
import type { Trip } from "../traffic.ts";

export type Env = {
  Bindings: HttpBindings;
  Variables: {
    world: World;
    caller: Caller;
    isWorker: boolean;
    trip: Trip;
    budget: Budget;
    cost?: number;
    isMutation: boolean;
  };
};
export type Request = Context<Env>;
type Scope = { world: World; caller: Caller; repo: Repo };

/** The repository has another name now. */
export class Moved extends Refusal {
  readonly location: string;

  constructor(c: Request, repo: Repo) {
    super(c.req.method === "GET" ? 301 : 307, "Moved Permanently");
    this.location = c.req.url.replace(/\/repos\/[^/]+\/[^/?]+/, `/repositories/${repo.id}`);
  }
}

export const repoRoutes = (): Hono<Env> => new Hono<Env>().basePath("/repos/:owner/:repo");

export const bodyText = z
  .string()
  .refine((text) => [...text].length <= 65_536, "Body is too long (maximum is 65536 characters)");
export const date = z.iso.datetime({ offset: true });

export const param = (c: Request, name: string): string => found(c.req.param(name));
export const idParam = (c: Request, name = "id"): number => Number(param(c, name));

export function inRepo(c: Request, need: Need, role?: Role): Scope {
  const { world, caller } = c.var;
  const name = `${param(c, "owner")}/${param(c, "repo")}`;
  const repo = found(world.findRepo(name));
  if (fullName(repo).toLowerCase() !== name.toLowerCase() && canSee(world, caller, repo)) throw new Moved(c, repo);

  authorize(world, caller, repo, need, role);
  return { world, caller, repo };
}

export function onIssue(c: Request, level: "read" | "write", role?: Role): Scope & { issue: Issue } {
  const { world, repo } = inRepo(c, "metadata:read");
  const issue = found(findIssue(world, repo, idParam(c, "number")));
  return { ...inRepo(c, issue.kind === "pull" ? `issues|pull_requests:${level}` : `issues:${level}`, role), issue };
}

export function onPull(c: Request, need: Need, role?: Role): Scope & { pull: Pull } {
  const scope = inRepo(c, need, role);
  return { ...scope, pull: found(asPull(findIssue(scope.world, scope.repo, idParam(c, "number")))) };
}

/** A row that belongs to another repository does not exist. */
export function ownedBy<T extends { repoId: number }>(repo: Repo, row: T | undefined): T {
  return found(row?.repoId === repo.id ? row : undefined);
}

export function commitOf({ world, repo }: Scope, name: string, status: 404 | 422 = 422): string {
  const sha = world.git(repo.id).resolve(name === "HEAD" ? repo.defaultBranch : name);
  if (!sha) throw new Refusal(status, `No commit found for SHA: ${name}`);
  return sha;
}

/** GitHub reads the body as JSON whatever its content type says. */
export async function input<T>(c: Request, schema: z.ZodType<T>): Promise<T> {
  const text = await c.req.text();
  try {
    const body = text ? (JSON.parse(text) ?? {}) : {};
    const unknown = c.var.isWorker && c.var.world.faults.active.unknownKeys.find((key) => Object.hasOwn(body, key));
    if (unknown) throw new Refusal(422, `Invalid request.\n\n"${unknown}" is not a permitted key.`);

    return schema.parse(body);
  } catch (error) {
    throw error instanceof SyntaxError ? new Refusal(400, "Problems parsing JSON") : error;
  }
}

const pageSize = (c: Request): number => Math.min(Math.max(Number(c.req.query("per_page")) || 30, 1), 100);

function setLinks(c: Request, parameter: string, relations: Record<string, number>): void {
  const links = Object.entries(relations).map(([relation, value]) => {
    const url = new URL(c.req.url);
    url.searchParams.set(parameter, String(value));
    return `<${url}>; rel="${relation}"`;
  });
  if (links.length > 0) c.header("link", links.join(", "));
}

/** The requested page, with its Link header set. */
export function page<T>(c: Request, items: T[]): T[] {
  const size = pageSize(c);
  const current = Math.max(Number(c.req.query("page")) || 1, 1);
  const last = Math.ceil(items.length / size);

  setLinks(c, "page", {
    ...(current > 1 && { prev: current - 1, first: 1 }),
    ...(current < last && { next: current + 1, last }),
  });
  return items.slice((current - 1) * size, current * size);
}

/** For the routes that page by a cursor and ignore `page`. */
export function cursorPage<T extends { id: number }>(c: Request, items: T[], parameter: string): T[] {
  const start = items.findIndex(({ id }) => String(id) === c.req.query(parameter)) + 1;
  const shown = items.slice(start, start + pageSize(c));
  const last = shown.at(-1);

  if (last && last !== items.at(-1)) setLinks(c, parameter, { next: last.id });
  return shown;
}

export function list<T>(c: Request, items: T[], toJson: (item: T) => object): Response {
  return c.json(page(c, items).map(toJson));
}

/** A page wrapped as `{ total_count, <key>: [...] }`. */
export function countedList<T>(
  c: Request,
  key: string,
  items: T[],
  toJson: (item: T) => object,
  extra?: object,
): Response {
  return c.json({ total_count: items.length, ...extra, [key]: page(c, items).map(toJson) });
}

/** Keeps the items that have a value named by each query parameter that was given. */
export function matching<T>(c: Request, items: T[], fields: Record<string, (item: T) => unknown>): T[] {
  return Object.entries(fields).reduce((kept, [name, read]) => {
    const given = c.req.query(name);
    if (!given) return kept;

    const wanted = [given, ...given.split(",")];
    return kept.filter((item) => [read(item)].flat().some((value) => wanted.includes(String(value))));
  }, items);
}

export function wants(c: Request, format: string): boolean {
  const asked = /vnd\.github(?:\.v3)?\.(?!v3)(\w+)/.exec(c.req.header("accept") ?? "")?.[1];
  if (asked === "patch") throw new Unimplemented("the patch media type");

  return asked === format;
}
