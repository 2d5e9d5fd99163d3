import { afterAll, expect, test } from "vitest";
import { MINUTE } from "../../worker/core/time.ts";
import { startStack } from "../support/stack.ts";
import { withToolsets } from "./toolsets.ts";

const stack = await startStack();
afterAll(() => stack.close());

const alice = await withToolsets(stack, "alice");
const { name: repo, openPull } = await stack.createRepo();
await openPull();

test.for(["c++", "task+34", "a&b=c", "50%25", "#12", "{q}", "x,y", "größe"])(
  "%s reaches GitHub as it was written, as a label, a branch, a word and a path",
  async (text) => {
    // GitHub takes 30 searches a minute.
    await stack.advance(MINUTE);

    const branch = `work/${text}`;
    const path = `${text}/${text}.md`;
    const { number: pr, headSha: sha } = await openPull({ branch, title: `About ${text}`, files: { [path]: "Hi\n" } });
    const run = stack.sandbox.startRun({ repo, sha, branch, workflow: "CI" });
    const found = async (query) => (await alice.pull("query", { repo, ...query })).items.map(({ number }) => number);

    await alice.pull("edit", { repo, pr, addLabels: [text] });
    for (const query of [{ labels: [text] }, { head: branch }, { text }]) expect(await found(query)).toEqual([pr]);

    await alice.pull("edit", { repo, pr, removeLabels: [text] });
    expect(await found({ labels: [text] })).toEqual([]);

    expect(JSON.stringify(await alice.pull("file", { repo, pr, path }))).toContain("Hi");
    expect(await alice.pull("create", { repo, head: branch, title: "Again" })).toMatchObject({ number: pr });
    expect(await alice.build("query", { repo, branch })).toMatchObject({ items: [{ run }] });
  },
);
