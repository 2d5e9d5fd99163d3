import { expect, test } from "vitest";
import { textAmong } from "./inbox.ts";

test("of the events that wait in a client, only each pull request's newest report has a Next", () => {
  const waiting = [
    { id: 1, pr: "a/b#1", text: "Failed.\nNext: Fix it." },
    { id: 2, pr: "a/b#2", text: "Ready.\nNext: Wait." },
    { id: 3, pr: "a/b#1", text: "Merged.\nNext: Nothing." },
    { id: 4, pr: "a/b#2", text: "It has stalled." },
  ];

  expect(waiting.map((event) => textAmong(event, waiting))).toEqual([
    "Failed.",
    ...waiting.slice(1).map(({ text }) => text),
  ]);
});
