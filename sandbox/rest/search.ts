import { Hono } from "hono";
import { invalid, invalidField, Refusal, Unimplemented } from "../errors.ts";
import { issueJson } from "../json/issues.ts";
import { canSee } from "../model/access.ts";
import { labelsOn } from "../model/labels.ts";
import type { Issue, Repo } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";
import { byRequestedOrder } from "./issues.ts";
import { countedList, type Env } from "./request.ts";

export const search = new Hono<Env>();

type Term = { isNegated: boolean; qualifier: string | undefined; value: string };

const mostResults = 1000;
const scopes = ["repo", "org", "user"];

function termsOf(query: string): Term[] {
  return [...query.toLowerCase().matchAll(/(-?)(?:([a-z-]+):)?(?:"([^"]*)"|(\S+))/g)].map(
    ([, minus, qualifier, quoted, bare]) => ({
      isNegated: minus === "-",
      qualifier,
      value: quoted ?? bare ?? "",
    }),
  );
}

/** For each qualifier, the values that find this issue. */
function facets(world: World, issue: Issue): Record<string, unknown[]> {
  const pull = issue.kind === "pull" ? issue : undefined;
  const state = issue.closedAt ? "closed" : "open";
  const type = pull ? ["pr", "pull-request"] : ["issue"];
  const labels = labelsOn(world, issue).map(({ name }) => name);
  return {
    is: [...type, state, pull?.merge ? "merged" : "unmerged", pull?.draft && "draft"],
    type,
    state: [state],
    draft: [pull?.draft],
    label: labels,
    assignee: issue.assignees,
    author: [issue.author.replace(/(.*)\[bot\]/, "app/$1"), issue.author],
    milestone: [world.db.milestones.get(issue.milestoneId)?.title],
    no: [labels.length === 0 && "label", issue.assignees.length === 0 && "assignee", !issue.milestoneId && "milestone"],
    head: [pull?.headRef],
    base: [pull?.baseRef],
    "review-requested": pull?.requests.map(({ name }) => name) ?? [],
    "reviewed-by": world.db.reviews.of(issue.id).map(({ author }) => author),
    commenter: world.db.comments.of(issue.id).map(({ author }) => author),
  };
}

function matcher(world: World, login: string, terms: Term[]): (issue: Issue) => boolean {
  const places = terms.find(({ qualifier }) => qualifier === "in")?.value.split(",") ?? ["title", "body", "comments"];
  const filters = terms.filter(({ qualifier = "" }) => ![...scopes, "in", "sort"].includes(qualifier));

  function has(issue: Issue, { qualifier, value }: Term): boolean {
    if (!qualifier) {
      const texts = {
        title: issue.title,
        body: issue.body,
        comments: world.db.comments
          .of(issue.id)
          .map(({ body }) => body)
          .join("\n"),
      };
      return Object.entries(texts).some(
        ([place, text]) => places.includes(place) && text.toLowerCase().includes(value),
      );
    }

    const values = facets(world, issue)[qualifier];
    if (!values) throw new Unimplemented(`the search qualifier ${qualifier}:`);
    return values.some((each) => String(each).toLowerCase() === value.replace("@me", login.toLowerCase()));
  }

  return (issue) => filters.every((term) => has(issue, term) !== term.isNegated);
}

search.get("/search/issues", (c) => {
  const { world, caller } = c.var;
  const terms = termsOf(c.req.query("q") ?? "");
  if (terms.length === 0) throw invalidField("Search", "q", "missing");

  const namesKind = terms.some(({ qualifier, value }) =>
    /^(is|type):(issue|pr|pull-request)$/.test(`${qualifier}:${value}`),
  );
  if (caller.app && !caller.installation && !namesKind)
    throw new Refusal(422, "Query must include 'is:issue' or 'is:pull-request'");

  // Several `repo:` terms widen a search; they do not narrow it.
  const named = terms.filter(({ qualifier = "" }) => scopes.includes(qualifier)).map(({ value }) => value);
  const isNamed = (repo: Repo): boolean =>
    [fullName(repo), repo.owner].some((name) => named.includes(name.toLowerCase()));
  const repos = world.db.repos
    .all()
    .filter((repo) => canSee(world, caller, repo) && (named.length === 0 || isNamed(repo)));
  if (named.length > 0 && repos.length === 0) {
    throw invalid(
      "Search",
      "The listed users and repositories cannot be searched either because the resources do not exist or you do not have permission to view them.",
    );
  }

  const issues = repos.flatMap(({ id }) => world.db.issues.of(id)).filter(matcher(world, caller.login, terms));
  const shown = byRequestedOrder(c, issues, c.req.query("order")).slice(0, mostResults);
  const summary = { total_count: issues.length, incomplete_results: false, search_type: "lexical" };
  return countedList(c, "items", shown, (issue) => ({ ...issueJson(world, issue), score: 1 }), summary);
});
