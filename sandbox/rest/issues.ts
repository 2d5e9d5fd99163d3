import { z } from "zod";
import { invalidField } from "../errors.ts";
import { userJson } from "../json/accounts.ts";
import { commentJson, issueJson, milestoneJson } from "../json/issues.ts";
import { atLeast, authorize, type Caller, grantedRole, roleOf } from "../model/access.ts";
import * as model from "../model/issues.ts";
import { labelsOn, setLabels } from "../model/labels.ts";
import { closePull, reopenPull } from "../model/pulls.ts";
import type { Comment, Issue, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { labelNames } from "./labels.ts";
import {
  bodyText,
  idParam,
  input,
  inRepo,
  list,
  matching,
  onIssue,
  ownedBy,
  type Request,
  repoRoutes,
} from "./request.ts";

export const issues = repoRoutes();
export const commentInput = z.object({ body: bodyText.regex(/\S/, "Body cannot be blank") });

const issueInput = z.object({
  title: z.coerce.string().min(1).optional(),
  body: bodyText.nullish(),
  labels: labelNames.optional(),
  assignees: z.array(z.string()).optional(),
  milestone: z.coerce.number().nullish(),
  state: z.enum(["open", "closed"]).optional(),
  state_reason: z.enum(["completed", "not_planned", "duplicate", "reopened"]).nullish(),
});
type IssueInput = z.infer<typeof issueInput>;

/** Writing can be changed by its author, and by anyone who can push. */
export function editorOf(world: World, caller: Caller, issue: Issue, author: string): string {
  if (caller.login !== author) authorize(world, caller, world.repoOf(issue), "issues|pull_requests:write");
  return caller.login;
}

export function byRequestedOrder<T extends Issue>(c: Request, all: T[], direction = "desc"): T[] {
  const ordered =
    c.req.query("sort") === "updated" ? all.toSorted((a, b) => a.updatedAt.localeCompare(b.updatedAt)) : all;
  return direction === "asc" ? ordered : ordered.toReversed();
}

export function inStateAndOrder<T extends Issue>(c: Request, all: T[]): T[] {
  const { state = "open", direction } = c.req.query();
  const chosen = all.filter(({ closedAt }) => state === "all" || (state === "closed") === (closedAt !== undefined));
  return byRequestedOrder(c, chosen, direction);
}

export function updatedSince<T extends { updatedAt: string }>(c: Request, all: T[]): T[] {
  const since = Date.parse(c.req.query("since") ?? "") || 0;
  return all.filter(({ updatedAt }) => Date.parse(updatedAt) >= since);
}

export function onComment(c: Request, level: "read" | "write"): { world: World; issue: Issue; comment: Comment } {
  const { world, repo } = inRepo(c, `issues|pull_requests:${level}`, "read");
  const comment = world.db.comments.need(idParam(c));
  return { world, comment, issue: ownedBy(repo, world.db.issues.get(comment.issueId)) };
}

function assignable(world: World, repo: Repo, names: string[]): string[] {
  return names.map((name) => {
    const [user] = world.db.accounts.of(name.toLowerCase());
    if (!user || grantedRole(world, user.login, repo) === "none") throw invalidField("Issue", "assignees");
    return user.login;
  });
}

function assign(world: World, sender: string, issue: Issue, logins: string[]): void {
  const [before, after] = [new Set(issue.assignees), new Set(logins)];
  for (const login of before.symmetricDifference(after)) {
    model.touch(world, issue, { assignees: [...after] });
    model.announce(world, sender, issue, after.has(login) ? "assigned" : "unassigned", {
      assignee: userJson(world, login),
    });
  }
}

/** Checks labels, assignees and milestone, and returns what applies them. Without the rights they are silently dropped. */
function triage(world: World, caller: Caller, repo: Repo, given: IssueInput): (issue: Issue) => void {
  if (!caller.installation && !atLeast(roleOf(world, caller.login, repo), "triage")) return () => {};

  const assignees = given.assignees && assignable(world, repo, given.assignees);
  const milestone = world.db.milestones.of(repo.id).find(({ number }) => number === given.milestone);
  if (given.milestone && !milestone) throw invalidField("Issue", "milestone");

  return (issue) => {
    if (given.labels) setLabels(world, caller.login, issue, given.labels);
    if (assignees) assign(world, caller.login, issue, assignees);
    if (given.milestone !== undefined) model.touch(world, issue, { milestoneId: milestone?.id });
  };
}

issues.get("/issues", (c) => {
  const { world, repo } = inRepo(c, "issues:read");
  const labels = c.req.query("labels")?.toLowerCase().split(",").filter(Boolean) ?? [];
  const labelled = updatedSince(c, inStateAndOrder(c, world.db.issues.of(repo.id))).filter((issue) =>
    labels.every((wanted) => labelsOn(world, issue).some(({ name }) => name.toLowerCase() === wanted.trim())),
  );
  const chosen = matching(c, labelled, {
    creator: ({ author }) => author,
    assignee: ({ assignees }) => [...assignees, assignees.length > 0 ? "*" : "none"],
    milestone: ({ milestoneId }) => (milestoneId ? [world.db.milestones.need(milestoneId).number, "*"] : "none"),
  });
  return list(c, chosen, (issue) => issueJson(world, issue));
});

issues.post("/issues", async (c) => {
  const { world, caller, repo } = inRepo(c, "issues:write", "read");
  const given = await input(c, issueInput);
  if (!given.title) throw invalidField("Issue", "title", "missing_field");

  const applyTriage = triage(world, caller, repo, given);
  const issue = world.db.issues.add({ ...model.newTicket(world, caller.login, repo, given), kind: "issue" });
  model.announce(world, caller.login, issue, "opened");
  applyTriage(issue);
  return c.json(issueJson(world, issue), 201);
});

issues.get("/issues/:number{\\d+}", (c) => c.json(issueJson(c.var.world, onIssue(c, "read").issue)));

issues.patch("/issues/:number{\\d+}", async (c) => {
  const { world, caller, repo, issue } = onIssue(c, "write", "read");
  const sender = editorOf(world, caller, issue, issue.author);
  const given = await input(c, issueInput);
  triage(world, caller, repo, given)(issue);
  model.editText(world, sender, issue, given);

  const isClosing = given.state === "closed";
  if (given.state && issue.kind === "pull") (isClosing ? closePull : reopenPull)(world, sender, issue);
  else if (given.state) model.setClosed(world, sender, issue, isClosing, given.state_reason ?? undefined);
  return c.json(issueJson(world, issue));
});

issues.on(["POST", "DELETE"], "/issues/:number/assignees", async (c) => {
  const { world, caller, repo, issue } = onIssue(c, "write", "triage");
  const named = assignable(world, repo, (await input(c, issueInput)).assignees ?? []);
  const isAdding = c.req.method === "POST";
  assign(
    world,
    caller.login,
    issue,
    isAdding ? [...issue.assignees, ...named] : issue.assignees.filter((login) => !named.includes(login)),
  );
  return c.json(issueJson(world, issue), isAdding ? 201 : 200);
});

issues.get("/issues/:number{\\d+}/comments", (c) => {
  const { world, issue } = onIssue(c, "read");
  return list(c, updatedSince(c, world.db.comments.of(issue.id)), (comment) => commentJson(world, comment));
});

issues.post("/issues/:number/comments", async (c) => {
  const { world, caller, issue } = onIssue(c, "write", "read");
  const { body } = await input(c, commentInput);
  return c.json(commentJson(world, model.addComment(world, caller.login, issue, body)), 201);
});

issues.get("/issues/comments", (c) => {
  const { world, repo } = inRepo(c, "issues|pull_requests:read");
  const comments = world.db.issues.of(repo.id).flatMap(({ id }) => world.db.comments.of(id));
  return list(
    c,
    updatedSince(c, comments).sort((a, b) => a.id - b.id),
    (comment) => commentJson(world, comment),
  );
});

issues.get("/issues/comments/:id", (c) => c.json(commentJson(c.var.world, onComment(c, "read").comment)));

issues.patch("/issues/comments/:id", async (c) => {
  const { world, issue, comment } = onComment(c, "write");
  const { body } = await input(c, commentInput);
  model.editComment(world, editorOf(world, c.var.caller, issue, comment.author), comment, body);
  return c.json(commentJson(world, comment));
});

issues.delete("/issues/comments/:id", (c) => {
  const { world, issue, comment } = onComment(c, "write");
  model.deleteComment(world, editorOf(world, c.var.caller, issue, comment.author), comment);
  return c.body(null, 204);
});

issues.get("/milestones", (c) => {
  const { world, repo } = inRepo(c, "issues|pull_requests:read");
  return list(c, world.db.milestones.of(repo.id), (milestone) => milestoneJson(world, milestone));
});

issues.post("/milestones", async (c) => {
  const { world, caller, repo } = inRepo(c, "issues|pull_requests:write");
  const { title } = await input(c, z.object({ title: z.string().min(1) }));
  const number = world.db.milestones.of(repo.id).length + 1;
  const milestone = world.db.milestones.add({
    repoId: repo.id,
    number,
    title,
    author: caller.login,
    createdAt: world.stamp(),
  });
  return c.json(milestoneJson(world, milestone), 201);
});
