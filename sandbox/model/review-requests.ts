import { posix } from "node:path";
import { found, Refusal } from "../errors.ts";
import { textAt } from "../git/trees.ts";
import { teamJson, userJson } from "../json/accounts.ts";
import type { Pull, ReviewRequest, Team } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { atLeast, grantedRole } from "./access.ts";
import { announce, record, touch } from "./issues.ts";
import { baseTip, pullFiles } from "./pulls.ts";

export type Reviewer = Pick<ReviewRequest, "kind" | "name">;

/** The one bot that can be asked for a review. Webhooks call it `Copilot`, and REST lists no request to it. */
export const copilot = "copilot-pull-request-reviewer[bot]";

const same = (a: Reviewer, b: Reviewer): boolean => a.kind === b.kind && a.name.toLowerCase() === b.name.toLowerCase();

const findTeam = (world: World, pull: Pull, slug: string): Team | undefined =>
  world.db.teams.of(world.repoOf(pull).owner).find((team) => team.slug === slug.toLowerCase());

export const teamOf = (world: World, pull: Pull, slug: string): Team => found(findTeam(world, pull, slug));

export const speaksFor = (world: World, pull: Pull, login: string, { kind, name }: Reviewer): boolean =>
  kind === "user" ? name === login : teamOf(world, pull, name).members.includes(login);

/** The reviewer as GitHub spells it, if they can be asked at all. */
function eligible(world: World, pull: Pull, { kind, name }: Reviewer): Reviewer | undefined {
  if (kind === "team") return findTeam(world, pull, name) && { kind, name: name.toLowerCase() };
  if (name === copilot) return { kind, name };

  const [user] = world.db.accounts.of(name.toLowerCase());
  const isCollaborator = user?.type === "User" && atLeast(grantedRole(world, user.login, world.repoOf(pull)), "read");
  return isCollaborator ? { kind, name: user.login } : undefined;
}

function change(world: World, sender: string, pull: Pull, request: ReviewRequest, isAsked: boolean): void {
  const others = pull.requests.filter((each) => !same(each, request));
  touch(world, pull, { requests: isAsked ? [...others, request] : others });
  record(world, sender, pull, { type: isAsked ? "ReviewRequestedEvent" : "ReviewRequestRemovedEvent", request });

  const whom =
    request.kind === "user"
      ? {
          requested_reviewer: {
            ...userJson(world, request.name),
            ...(request.name === copilot && { login: "Copilot" }),
          },
        }
      : { requested_team: teamJson(world, teamOf(world, pull, request.name)) };
  announce(world, sender, pull, isAsked ? "review_requested" : "review_request_removed", whom);
}

export function requestReviews(world: World, sender: string, pull: Pull, names: Reviewer[]): void {
  if (names.some((name) => same(name, { kind: "user", name: pull.author }))) {
    throw new Refusal(422, "Review cannot be requested from pull request author.");
  }

  const reviewers = names.flatMap((name) => eligible(world, pull, name) ?? []);
  if (reviewers.length < names.length) {
    throw new Refusal(
      422,
      "Reviews may only be requested from collaborators. One or more of the users or teams you specified is not a collaborator of the repository.",
    );
  }

  for (const reviewer of reviewers) {
    if (pull.requests.some((request) => same(request, reviewer))) continue;
    change(world, sender, pull, { ...reviewer, asCodeOwner: false }, true);
  }
}

export function withdrawRequests(world: World, sender: string, pull: Pull, names: Reviewer[]): void {
  for (const request of pull.requests)
    if (names.some((name) => same(name, request))) change(world, sender, pull, request, false);
}

function ownsPath(pattern: string, path: string): boolean {
  const trimmed = pattern.replace(/\/$/, "");
  const glob = trimmed.includes("/") ? trimmed.replace(/^\//, "") : `**/${trimmed}`;
  // Node's wildcards skip names that start with a dot, and those of CODEOWNERS do not.
  const undot = (text: string): string => text.replaceAll(".", "·");
  const globs = trimmed.endsWith("/*") ? [glob] : [glob, `${glob}/**`];
  return globs.some((each) => posix.matchesGlob(undot(path), undot(each)));
}

/** For each changed file that has owners, who they are. The last matching line wins. */
async function codeOwners(world: World, pull: Pull): Promise<Reviewer[][]> {
  const [file] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"].flatMap(
    (path) => textAt(world.git(pull.repoId), baseTip(world, pull), path) ?? [],
  );
  if (!file) return [];

  const lines = file.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  const reviewer = (handle: string): Reviewer => ({
    kind: handle.includes("/") ? "team" : "user",
    name: handle.replace(/^@(.*\/)?/, ""),
  });

  return (await pullFiles(world, pull))
    .map(({ path }) => lines.findLast(([pattern]) => pattern && ownsPath(pattern, path))?.slice(1) ?? [])
    .map((handles) => handles.flatMap((handle) => eligible(world, pull, reviewer(handle)) ?? []))
    .filter((owners) => owners.length > 0);
}

/** Each owner is asked once, shortly after the change, and never for a draft. */
export function requestCodeOwners(world: World, pull: Pull): void {
  world.later(async () => {
    const owners = await codeOwners(world, pull);
    if (owners.length > 0 || pull.owners) {
      world.db.issues.update(pull, {
        owners: [...new Map(owners.map((group) => [JSON.stringify(group), group])).values()],
      });
    }
    if (pull.draft) return;

    for (const owner of pull.owners?.flat() ?? []) {
      const wasAsked = world.db.timeline
        .of(pull.id)
        .some(({ what }) => what.type === "ReviewRequestedEvent" && same(what.request, owner));
      if (!wasAsked && owner.name !== pull.author)
        change(world, pull.author, pull, { ...owner, asCodeOwner: true }, true);
    }
  });
}
