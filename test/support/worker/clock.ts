import { env } from "cloudflare:workers";
import type { Memory } from "./protocol.ts";

export const remembered: Memory = JSON.parse(Reflect.get(env, "TEST_MEMORY"));

/** Locally the Worker and all its objects share one isolate, and so this one clock. */
export const clock = { offset: remembered.offset, movedTo: 0 };

const realNow = Date.now;
Date.now = (): number => realNow() + clock.offset;

/** The clock's offset at the time when each object last set its alarm. */
const offsetsAtSet = new Map<string, number>();

export function hasMovedSinceAlarmOf(id: string): boolean {
  return (offsetsAtSet.get(id) ?? remembered.offset) !== clock.offset;
}

/** Lets an object set and get its alarm on the moved clock, while workerd keeps it on the real one. */
export function translateAlarms({ id, storage }: DurableObjectState, onChange: () => void): void {
  const setAlarm = storage.setAlarm.bind(storage);
  const deleteAlarm = storage.deleteAlarm.bind(storage);
  const deleteAll = storage.deleteAll.bind(storage);
  const getAlarm = storage.getAlarm.bind(storage);

  storage.setAlarm = (time, options) => {
    offsetsAtSet.set(id.toString(), clock.offset);
    onChange();
    return setAlarm(Math.max(1, Number(time) - clock.offset), options);
  };

  storage.deleteAlarm = (options) => {
    onChange();
    return deleteAlarm(options);
  };

  storage.deleteAll = (options) => {
    onChange();
    return deleteAll(options);
  };

  storage.getAlarm = async (options) => {
    const offset = offsetsAtSet.get(id.toString()) ?? remembered.offset;
    const time = await getAlarm(options);
    return time === null ? null : time + offset;
  };
}
