import { expect, test } from "vitest";
import { z } from "zod";
import { inMemory } from "../../test/support/in-memory.ts";
import { copies, copy, openState, record, records, table } from "./schema.ts";

const user = z.object({ login: z.string() });
const toLogin = ({ name }) => ({ login: name });

test("an object that is only read, or set to what it holds, stores nothing", () => {
  const context = inMemory();
  const state = openState({ count: record("count", z.number(), 0), users: records("users", user) }, context);

  state.count.set(state.count.get());
  expect([state.users.get("alice"), context.rows.size]).toEqual([undefined, 0]);
});

test("a value that is larger than a row is stored whole, and leaves no part behind when it shrinks", () => {
  const text = record("text", z.string(), "");
  const context = inMemory();
  const long = "é😀".repeat(700_000);

  text(context).set(long);
  expect(context.rows.size).toBe(3);
  expect(text(inMemory(context.rows)).get() === long).toBe(true);

  text(inMemory(context.rows)).set("short");
  expect([...context.rows.keys()]).toEqual(["text"]);
});

test("a record takes only the migrations that were added after it was written", () => {
  const { rows } = inMemory();
  const shout = ({ login }) => ({ login: `${login}!` });
  records("users", z.object({ name: z.string() }))(inMemory(rows)).set("1", { name: "alice" });
  records("users", user, [toLogin])(inMemory(rows)).set("2", { login: "bob" });

  expect([...records("users", user, [toLogin, shout])(inMemory(rows)).all().values()]).toEqual([
    { login: "alice!" },
    { login: "bob!" },
  ]);
});

test.for([
  ["is damaged", z.object({ login: z.number() }), [toLogin], /"user" is damaged/],
  ["was written by a newer release", user, [], /newer Pullwire/],
])("a record that %s is refused, and kept", ([, shape, migrations, message]) => {
  const { rows } = inMemory();
  record("user", user, undefined, [toLogin])(inMemory(rows)).set({ login: "alice" });
  const before = structuredClone(rows);

  expect(() => record("user", shape, undefined, migrations)(inMemory(rows)).get()).toThrow(message);
  expect(rows).toEqual(before);
});

test("copies last while their version does", () => {
  const { rows } = inMemory();
  const open = (version) =>
    openState({ tip: copy("tip", version, "none"), pulls: copies("pulls", version) }, inMemory(rows));
  const read = ({ tip, pulls }) => [tip.get(), pulls.get("1")];

  open(1).tip.set("abc");
  open(1).pulls.set("1", "open");
  expect(read(open(1))).toEqual(["abc", "open"]);
  expect(read(open(2))).toEqual(["none", undefined]);

  open(2).tip.set("abc");
  expect(read(open(2))).toEqual(["abc", undefined]);
});

test("a table runs each migration once", () => {
  const { rows, database } = inMemory();
  const created = ["CREATE TABLE seen (name TEXT)", "INSERT INTO seen VALUES ('first')"];
  const names = (migrations) => table("seen", migrations)(inMemory(rows, database))("SELECT name FROM seen");

  expect(names(created)).toEqual([{ name: "first" }]);
  expect(names([...created, "INSERT INTO seen VALUES ('second')"])).toEqual([{ name: "first" }, { name: "second" }]);
});

test("erasing an object also empties what it holds in memory", async () => {
  const context = inMemory();
  const { count, users } = openState({ count: record("count", z.number(), 0), users: records("users", user) }, context);
  count.set(1);
  users.set("1", { login: "alice" });

  await context.store.erase();
  expect([count.get(), users.all().size]).toEqual([0, 0]);
});
