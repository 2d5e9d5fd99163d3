import { expect, test } from "vitest";
import { NeedStore } from "./need-store.ts";

test("a listener hears once of each start and end, and by whose act", () => {
  const rows = new Map();
  const store = new NeedStore({
    all: () => rows,
    get: (key) => rows.get(key),
    set: (key, value) => rows.set(key, value),
    delete: (key) => rows.delete(key),
  });
  const heard = [];
  store.onChange(({ type, need, by }) => heard.push([type, need.cause, by]));

  store.set({ source: "pull", needs: [{ cause: "a", since: 1, by: "alice", title: "Old" }] });
  store.set({ source: "pull", needs: [{ cause: "a", since: 2, title: "New" }], by: "carol" });
  expect(store.all()).toEqual([{ cause: "a", since: 1, by: "alice", title: "New" }]);

  store.set({ source: "pull", needs: [], by: "bob" });
  store.set({ source: "pull", needs: [], by: "bob" });
  expect(heard).toEqual([
    ["begun", "a", "alice"],
    ["ended", "a", "bob"],
  ]);
  expect(rows.size).toBe(0);
});
