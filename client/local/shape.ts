// Settings are read at every start. Pi loads the extension unbundled, where even zod/mini would add 50 ms or more.
import { closest, distance } from "fastest-levenshtein";

/** Gives the value with its type, or throws a message that names `path`. */
export type Reader<Value> = (value: unknown, path: string) => Value;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function wrong(path: string, expected: string): never {
  throw new Error(`${path || "the content"} must be ${expected}.`);
}

export const text: Reader<string> = (value, path) =>
  typeof value === "string" && value.trim() ? value.trim() : wrong(path, "some text, in quotes");

export const flag: Reader<boolean> = (value, path) =>
  typeof value === "boolean" ? value : wrong(path, "true or false, without quotes");

export const amount: Reader<number> = (value, path) =>
  typeof value === "number" && value >= 0 ? value : wrong(path, "a number from 0 up, without quotes");

export function listOf<Item>(read: Reader<Item>): Reader<Item[]> {
  return (value, path) =>
    Array.isArray(value) ? value.map((item, index) => read(item, `${path}[${index}]`)) : wrong(path, "a list, in [ ]");
}

export function mapOf<Item>(read: Reader<Item>): Reader<Record<string, Item>> {
  return (value, path) =>
    Object.fromEntries(entries(value, path).map(([key, item]) => [key, read(item, within(path, key))]));
}

/** An object whose keys are all optional. An unknown one is refused, with advice. */
export function fields<Shape>(readers: { [Key in keyof Shape]: Reader<Shape[Key]> }): Reader<Partial<Shape>> {
  const isKnown = (key: string): key is string & keyof Shape => Object.hasOwn(readers, key);

  return (value, path) => {
    const result: Partial<Shape> = {};

    for (const [key, item] of entries(value, path)) {
      if (!isKnown(key)) {
        throw new Error(`unknown key ${JSON.stringify(within(path, key))}; ${adviceOn(key, Object.keys(readers))}`);
      }
      result[key] = readers[key](item, within(path, key));
    }

    return result;
  };
}

function adviceOn(key: string, valid: string[]): string {
  const nearest = closest(key, valid);
  const isNear = distance(key, nearest) <= nearest.length / 3 || (key.length >= 4 && nearest.startsWith(key));

  return isNear ? `did you mean "${nearest}"?` : `the keys are ${valid.join(", ")}.`;
}

function entries(value: unknown, path: string): [string, unknown][] {
  return isRecord(value) ? Object.entries(value) : wrong(path, "an object, in { }");
}

function within(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}
