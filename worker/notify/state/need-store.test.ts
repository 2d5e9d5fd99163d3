import { expect, test } from "vitest";
import { NeedStore } from "./need-store.ts";

test("a listener hears once of each start, and a need that goes on keeps it", () => {
  const rows = new Map();
  const store = new NeedStore({
    all: () => rows,
    get: (key) => rows.get(key),
    set: (key, value) => rows.set(key, value),
    delete: (key) => rows.delete(key),
  });
  const heard = [];
  store.onBegin(({ cause, by }) => heard.push([cause, by]));

  store.set({ source: "pull", needs: [{ cause: "a", since: 1, by: "alice", title: "Old" }] });
  store.set({ source: "pull", needs: [{ cause: "a", since: 2, by: "carol", title: "New" }] });
  expect(store.all()).toEqual([{ cause: "a", since: 1, by: "alice", title: "New" }]);

  expect(store.set({ source: "pull", needs: [] })).toBe(true);
  expect(store.set({ source: "pull", needs: [] })).toBe(false);
  expect(heard).toEqual([["a", "alice"]]);
  expect(rows.size).toBe(0);
});
