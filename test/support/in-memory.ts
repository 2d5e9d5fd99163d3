import { DatabaseSync } from "node:sqlite";
import { Scheduler } from "../../worker/durable/scheduler.ts";
import { copy } from "../../worker/durable/schema.ts";
import { Store } from "../../worker/durable/store.ts";

/** An object's context, with its storage in memory and its alarm on the fake clock. The same `rows` make a restart. */
export function inMemory(rows = new Map(), database = new DatabaseSync(":memory:")) {
  let alarm: ReturnType<typeof setTimeout> | undefined;
  let lastAlarmAt: number | undefined;
  const list = ({ prefix }) => [...rows].filter(([key]) => key.startsWith(prefix)).sort();
  const exec = (query, ...values) => {
    const found = database.prepare(query).all(...values);
    return { toArray: () => found };
  };

  const storage = {
    kv: {
      get: (key) => rows.get(key),
      put: (key, value) => rows.set(key, value),
      delete: rows.delete.bind(rows),
      list,
    },
    sql: { exec },
    transactionSync: (work) => work(),
    deleteAll: async () => rows.clear(),
    deleteAlarm: () => clearTimeout(alarm),
    setAlarm: (at) => {
      clearTimeout(alarm);
      // As in workerd, which takes it for the alarm that it has just run.
      if (at === lastAlarmAt) return;

      alarm = setTimeout(() => {
        lastAlarmAt = at;
        scheduler.onAlarm();
      }, at - Date.now());
    },
  };

  const store = new Store(storage);
  const scheduler = new Scheduler(storage, copy("failures", 0, {})({ store }), () => ({}));
  return { ctx: { storage }, store, scheduler, rows, database, crash: () => clearTimeout(alarm) };
}
