import type { InboxEvent } from "../../../worker/contract.ts";
import { privateFolder } from "../../local/files.ts";
import { readJsonFile, writeJsonFile } from "../../local/json-file.ts";
import type { Lock } from "../../local/lock.ts";
import { type Settings, stateDirectory, statePath } from "../../local/settings.ts";
import { amount, fields, isRecord, listOf, type Reader, text } from "../../local/shape.ts";

/** Another version of the server may know other kinds. */
export type SavedEvent = Omit<InboxEvent, "kind"> & { kind: string };

/** The server may add to an event, so only what every event has is checked. */
const event: Reader<SavedEvent> = (value, path) => {
  const saved = isRecord(value) ? value : {};
  return { ...saved, id: amount(saved.id, path), kind: text(saved.kind, path), text: text(saved.text, path) };
};

/** Keeps other processes from using a position. Take it before reading the position. */
export async function lockPosition(settings: Settings, reader: string[], whenHeld: string): Promise<Lock> {
  const { takeLock } = await import("../../local/lock.ts");

  privateFolder(stateDirectory());
  return takeLock(`${statePath(settings, "wait", ...reader)}.lock`, whenHeld);
}

/** One reader's position in the inbox, kept between runs. */
export class InboxPosition {
  readonly #file: string;
  cursor: number | undefined;
  /** Events behind the cursor whose command has not run to its end. */
  unfinished: readonly SavedEvent[];

  constructor(settings: Settings, ...reader: string[]) {
    this.#file = statePath(settings, "wait", ...reader);

    const saved = readJsonFile(this.#file, fields({ cursor: amount, unfinished: listOf(event) }));
    this.cursor = saved.cursor;
    this.unfinished = saved.unfinished ?? [];
  }

  advance(cursor: number, unfinished: SavedEvent[] = []): void {
    this.cursor = cursor;
    this.unfinished = [...this.unfinished, ...unfinished];
    this.#save();
  }

  finish(done: SavedEvent): void {
    this.unfinished = this.unfinished.filter((other) => other !== done);
    this.#save();
  }

  #save(): void {
    writeJsonFile(this.#file, { cursor: this.cursor, unfinished: this.unfinished });
  }
}
