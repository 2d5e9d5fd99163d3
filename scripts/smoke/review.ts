import { postAsPerson } from "../../client/local/sign-in.ts";
import type { ConfirmationState } from "../../worker/contract.ts";
import type { Part, SmokeRun } from "./run.ts";
import type { PostedComment } from "./scratch-repo.ts";

const REQUEST_MS = 45_000;

/** Twenty lines, of which those from `first` to `last` are changed. */
function text(name: string, first = 0, last = first): string {
  const numbers = Array.from({ length: 20 }, (_, index) => index + 1);

  return numbers.map((line) => `${name}, line ${line}${line >= first && line <= last ? ", changed" : ""}\n`).join("");
}

function placeOf({ path, startLine, line, side }: PostedComment): string {
  return `${path}:${startLine ? `${startLine}-` : ""}${line} (${side})`;
}

/** A person's review is posted through Pullwire, and GitHub shows each comment where it was meant to be. */
export const review: Part = {
  name: "review",
  title: "Posting a review",

  async run({ run, repo }) {
    const edited = `${repo.prefix}-edited.txt`;
    const oldName = `${repo.prefix}-old.txt`;
    const newName = `${repo.prefix}-new.txt`;

    const comments: PostedComment[] = [
      { path: edited, startLine: 9, line: 11, side: "RIGHT", body: "A range." },
      { path: edited, startLine: 12, line: 13, side: "RIGHT", body: "A suggestion.\n\n```suggestion\nOne line\n```" },
      { path: newName, line: 15, side: "RIGHT", body: "A new line of a renamed file." },
      { path: newName, line: 15, side: "LEFT", body: "An old line of a renamed file." },
    ];

    const pull = await run.step("open a pull request that renames a file", async () => {
      const before = { [edited]: text("Edited"), [oldName]: text("Renamed") };
      const after = { [edited]: text("Edited", 9, 13), [oldName]: null, [newName]: text("Renamed", 15) };

      const base = await repo.createBranch("review-base", await repo.defaultBranch(), before);
      const opened = await repo.openPull(await repo.createBranch("review", base, after), base);
      if (!(await repo.renamedFiles(opened)).includes(newName)) throw new Error("GitHub shows no renamed file.");

      return opened;
    });

    const asPerson = await run.step("sign in as you, with your GitHub token", (signal) => signIn(run, signal));

    await run.step(`confirm and post a review of ${repo.name}#${pull.number}`, async (signal) => {
      const input = { commitId: pull.head.sha, verdict: "comment", body: "Posted by `npm run smoke`.", comments };
      const asked = await run.call<{ launchId?: string }>("submit_pr_review", pull.number, input, signal);
      if (!asked.launchId) throw new Error(`submit_pr_review answered ${JSON.stringify(asked)}`);

      const path = `/api/confirmations/${asked.launchId}`;
      const { digest } = await asPerson<ConfirmationState>(path);
      const { answer } = await asPerson<ConfirmationState>(`${path}/confirm`, { digest });
      if (answer?.status !== "done") throw new Error(answer?.message ?? "The confirmation got no answer.");
    });

    await run.step("read back the places of a range, a suggestion and a renamed file", async () => {
      const posted = await repo.reviewComments(pull);

      const faults = comments.flatMap((meant) => {
        const found = posted.find(({ body }) => body.startsWith(meant.body));
        if (!found) return `GitHub has no comment with the text that was sent for ${placeOf(meant)}.`;

        return placeOf(found) === placeOf(meant) ? [] : `The comment for ${placeOf(meant)} is at ${placeOf(found)}.`;
      });
      if (faults.length > 0) throw new Error(faults.join("\n"));
    });
  },
};

type AsPerson = <Result>(path: string, body?: object) => Promise<Result>;

/** No agent token can confirm a review, so this follows a sign-in link as `pullwire dashboard` has a browser do. */
async function signIn(run: SmokeRun, signal: AbortSignal): Promise<AsPerson> {
  const { url } = run.connection.settings;
  const link = await postAsPerson<{ url: string }>({ url, signal }, "/api/sign-in-links", {});

  const { headers, status } = await fetch(link.url, { redirect: "manual", signal });
  const cookie = headers.getSetCookie()[0]?.split(";")[0];
  if (!cookie) throw new Error(`The sign-in link answered ${status}, with no session.`);

  const asPerson: AsPerson = async (path, body) => {
    const response = await fetch(url + path, {
      method: body ? "POST" : "GET",
      headers: { cookie, origin: new URL(link.url).origin, "content-type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_MS),
    });

    const answer = await response.text();
    if (response.status === 404) throw new Error("You may not confirm for this agent. Is the GitHub token its user's?");
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${answer}`);
    return JSON.parse(answer || "null");
  };

  run.defer({ what: "end the test's dashboard session", run: () => asPerson("/api/sign-out", {}) });
  return asPerson;
}
