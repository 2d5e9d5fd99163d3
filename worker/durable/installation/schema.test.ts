import { expect, test } from "vitest";
import { inMemory } from "../../../test/support/in-memory.ts";
import { schema } from "./schema.ts";

test("a stored claim that answered no request loses its wait of zero, and every other wait stays", () => {
  const { rows, database } = inMemory(new Map([["table:activity", 2]]));
  database.exec("CREATE TABLE activity (kind TEXT, happening TEXT)");
  const store = (kind, waitedMs) =>
    database.prepare("INSERT INTO activity VALUES (?, ?)").run(kind, JSON.stringify({ data: { waitedMs } }));
  store("review-claimed", 0);
  store("review-claimed", 5000);
  store("merged-by-gate", 0);

  const waits = schema.activity(inMemory(rows, database))("SELECT happening ->> '$.data.waitedMs' AS ms FROM activity");
  expect(waits.map(({ ms }) => ms)).toEqual([null, 5000, 0]);
});
