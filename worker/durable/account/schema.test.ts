import { expect, test, vi } from "vitest";
import { inMemory } from "../../../test/support/in-memory.ts";
import { textForModel } from "../../core/event-text.ts";
import { parseStoredEntry } from "../../human-review/rules/draft.ts";
import { schema as pullSchema } from "../pull-request/schema.ts";
import { schema } from "./schema.ts";

vi.mock("cloudflare:workers", () => ({ RpcTarget: Object }));

const letter = { id: "1", agent: "claude", kind: "watch", text: "[Watch] acme/widgets#1 is merged.", last: true };
const row = (value) => ({ version: 0, json: JSON.stringify(value) });

test.for([
  ["watch errands", schema.watchMessages, { letter }],
  ["mail", pullSchema.notifications, { userId: 1, letter }],
])("an event that was queued as text in %s arrives with that text", async ([name, open, message]) => {
  const queued = row({ message, lane: "1", sentAt: Date.now(), dueAt: 0, failures: 3 });
  const texts = [];

  const outbox = open(inMemory(new Map([[`outbox:${name}/000000000001`, queued]])));
  await outbox(async ({ event }) => texts.push(textForModel(event))).flush();

  expect(texts).toEqual([letter.text]);
});

test("an event that was held as text keeps that text", () => {
  const held = schema.heldEvents(inMemory(new Map([["letters-of-suspended", row([letter])]])));

  expect(held.get().map(textForModel)).toEqual([letter.text]);
});

test("a credential that was stored with a pause opens", () => {
  const rows = new Map([["credentials/authorization", row({ sealed: "secret", pausedUntil: 1 })]]);

  expect(schema.credentials(inMemory(rows)).get("authorization")).toEqual({ sealed: "secret" });
});

test("a launch's content that was stored in parts of a table opens whole, and is deleted whole", () => {
  const { rows, database } = inMemory(new Map([["table:launch_contents", 1]]));
  const parts = ["é😀".repeat(200_000), "😀a".repeat(200_000)];
  database.exec("CREATE TABLE launch_contents (key TEXT, part INTEGER, text TEXT)");
  for (const part of [1, 0]) database.prepare("INSERT INTO launch_contents VALUES ('id', ?, ?)").run(part, parts[part]);
  const contents = () => schema.launchContents(inMemory(rows, database));

  for (const when of ["on first use", "after a restart"]) {
    expect(contents().get("id") === parts.join(""), when).toBe(true);
  }

  contents().delete("id");
  expect([...rows.keys()]).toEqual([]);
});

test("a stored note opens however long its code is, and a damaged one does not", () => {
  const lines = { side: "RIGHT", start: 1, end: 1, code: "x".repeat(70_000) };
  const note = { type: "note", id: "1", kind: "COMMENT", path: "a.js", lines, body: "Why?" };

  expect(parseStoredEntry(JSON.stringify(note))).toEqual(note);
  expect(() => parseStoredEntry(JSON.stringify({ ...note, body: 1 }))).toThrow(/body/);
});
