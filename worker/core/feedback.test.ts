import { expect, test } from "vitest";
import {
  agentOf,
  alice,
  bob,
  bot,
  carol,
  entry,
  ghost,
  judged,
  NOW,
  review,
  thread,
} from "../../test/support/judged.ts";
import { entryKey, noteAnswers } from "./feedback.ts";

const TAG = "<!-- pr-monitor:reply -->";
const reply = (by = alice) => entry(by, `${TAG}\nDone.`);
const monitor = (told = [], by = alice) => ({ agent: agentOf(by), told: told.map(entryKey) });
const open = (facts) => judged(facts).discussions.flatMap(({ unanswered }) => unanswered);

test.for([
  ["a person's comment", { comments: [entry(bob)] }, 1],
  ["a deleted account's comment", { comments: [entry(ghost)] }, 1],
  ["a review's summary", { reviews: [review(bob, "commented", { body: "Hmm." })] }, 1],
  ["a request for changes without a word", { reviews: [review(bob, "changes-requested")] }, 1],
  ["an empty summary", { reviews: [review(bob, "commented")] }, 0],
  ["an approval", { reviews: [review(bob, "approved", { body: "Nice." })] }, 0],
  ["a dismissed review", { reviews: [review(bob, "dismissed", { body: "No." })] }, 0],
  ["a bot's comment", { comments: [entry(bot)] }, 0],
  ["a bot's summary", { reviews: [review(bot, "commented", { body: "Overview" })] }, 0],
  ["a bot's thread", { threads: [thread([entry(bot)])] }, 1],
  ["a bot's request for changes", { reviews: [review(bot, "changes-requested")] }, 1],
  ["a stranger's use of the tag", { comments: [entry(bob), reply(carol)] }, 2],
])("what is left open by %s", ([, pull, count]) => {
  expect(open({ pull })).toHaveLength(count);
});

test.for(["linter", "linter[bot]", "app/linter", "LINTER"])("ignoreAuthors knows a bot as %s", (spelling) => {
  expect(open({ pull: { threads: [thread([entry(bot)])] }, policy: { ignoreAuthors: [spelling] } })).toEqual([]);
});

test("a person with a bot's name is not that bot", () => {
  const pull = { comments: [entry({ login: "linter", id: 5, bot: false })] };

  expect(open({ pull, policy: { ignoreAuthors: ["linter[bot]"] } })).toHaveLength(1);
});

test("with no monitor, any reply or resolution by the author answers", () => {
  const pull = {
    comments: [entry(bob), entry(alice, "Fixed.")],
    threads: [thread([entry(bob)], { resolvedBy: alice })],
  };

  expect(open({ pull })).toEqual([]);
});

test("with a monitor, the author's own words are feedback, and resolving does not answer", () => {
  const [comment, note, inline] = [entry(bob), entry(alice, "Agent, fix that."), entry(bob)];
  const pull = { comments: [comment, note], threads: [thread([inline], { resolvedBy: alice })] };

  expect(open({ pull, monitors: [monitor([comment, note, inline])] })).toEqual([comment, note, inline]);
});

test("a reply answers what its agent had been told of, and not what it hears of later", () => {
  const [told, untold] = [entry(bob), entry(carol)];
  const pull = { comments: [told, untold, reply()] };
  const { answers } = judged({ pull, monitors: [monitor([told])] });

  expect(open({ pull, answers, monitors: [monitor([told, untold])] })).toEqual([untold]);
});

test("a monitoring agent of another login answers, and its reply stands once it stops", () => {
  const comment = entry(bob);
  const pull = { comments: [comment, reply(carol)] };
  const { answers } = judged({ pull, monitors: [monitor([comment], carol)] });

  expect(open({ pull, answers })).toEqual([]);
});

test("a reply answers its own thread only, and nothing after it in the same second", () => {
  const [first, answer, elsewhere] = [entry(bob), reply(), entry(bob)];
  const second = entry(bob, "Still wrong.", { createdAt: answer.createdAt });

  expect(open({ pull: { threads: [thread([first, answer, second]), thread([elsewhere])] } })).toEqual([
    second,
    elsewhere,
  ]);
});

test.for([
  ["a person's", bob, 1],
  ["a bot's", bot, 0],
])("%s edit after the reply", ([, author, count]) => {
  const [comment, answer] = [entry(author), reply()];
  const { answers } = judged({ pull: { threads: [thread([comment, answer])] } });

  expect(open({ pull: { threads: [thread([{ ...comment, editedAt: NOW }, answer])] }, answers })).toHaveLength(count);
});

test("someone else's resolution answers, until the thread is reopened or continued", () => {
  const resolved = thread([entry(bob)], { resolvedBy: bob });
  const monitors = [monitor()];
  const { answers } = judged({ pull: { threads: [resolved] }, monitors });
  const after = (changes) => open({ pull: { threads: [{ ...resolved, ...changes }] }, answers, monitors });
  const more = entry(carol);

  expect(after({})).toEqual([]);
  expect(after({ resolvedBy: undefined })).toEqual(resolved.comments);
  expect(after({ comments: [...resolved.comments, more] })).toEqual([more]);
});

test("a self-review is not feedback, and copying its hidden id hides nothing", () => {
  const authorship = { id: { kind: "notice", agent: agentOf(alice) } };
  const copy = entry(bob, "No.", { writeId: "id" });
  const pull = { comments: [entry(alice, "Self-review", { writeId: "id" }), copy] };

  expect(open({ pull, authorship, monitors: [monitor()] })).toEqual([copy]);
});

test("another agent's review under the author's login is feedback, not a reply", () => {
  const authorship = { id: { kind: "review", verdict: "requested changes", asks: true, agent: agentOf(alice, "pi") } };

  expect(open({ pull: { reviews: [review(alice, "commented", { writeId: "id" })] }, authorship })).toHaveLength(1);
});

test("what is stored grows in proportion to the replies, and outlasts the deletion of all but the last", () => {
  const comments = Array.from({ length: 300 }, () => [entry(bob), reply()]).flat();
  const answers = noteAnswers({ ...judged({ pull: { comments } }), answers: {} });
  const withoutEarlierReplies = [...comments.filter(({ author }) => author === bob), comments.at(-1)];

  expect(Object.values(answers).flat().length).toBeLessThanOrEqual(comments.length);
  expect(open({ pull: { comments }, answers })).toEqual([]);
  expect(open({ pull: { comments: withoutEarlierReplies }, answers })).toEqual([]);
});
