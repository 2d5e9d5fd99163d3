import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { InboxEvent } from "../../../worker/contract.ts";
import { readJsonFile, writeJsonFile } from "../../local/json-file.ts";
import type { Lock } from "../../local/lock.ts";
import type { Settings } from "../../local/settings.ts";
import { statePath } from "../../local/settings.ts";
import { amount, fields, isRecord, listOf, type Reader, text } from "../../local/shape.ts";

/** The server may add to an event, so only what every event has is checked. */
const event: Reader<InboxEvent> = (value, path) => {
  const saved = isRecord(value) ? value : {};
  return { ...saved, id: amount(saved.id, path), kind: text(saved.kind, path), text: text(saved.text, path) };
};

/** Keeps a place for this process alone. Take it before reading the position. */
export async function lockPosition(settings: Settings, reader: string[], whenHeld: string): Promise<Lock> {
  const { takeLock } = await import("../../local/lock.ts");
  const path = `${statePath(settings, "wait", ...reader)}.lock`;

  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return takeLock(path, whenHeld);
}

/** One reader's place in the inbox, kept between runs. */
export class InboxPosition {
  readonly #file: string;
  #cursor: number | undefined;
  #unfinished: InboxEvent[];

  constructor(settings: Settings, ...reader: string[]) {
    this.#file = statePath(settings, "wait", ...reader);

    const saved = readJsonFile(this.#file, fields({ cursor: amount, unfinished: listOf(event) }));
    this.#cursor = saved.cursor;
    this.#unfinished = saved.unfinished ?? [];
  }

  get cursor(): number | undefined {
    return this.#cursor;
  }

  /** Events behind the cursor whose command has not run to its end. */
  get unfinished(): readonly InboxEvent[] {
    return this.#unfinished;
  }

  advance(cursor: number, unfinished: InboxEvent[] = []): void {
    this.#cursor = cursor;
    this.#unfinished = [...this.#unfinished, ...unfinished];
    this.#save();
  }

  finish(done: InboxEvent): void {
    this.#unfinished = this.#unfinished.filter((other) => other !== done);
    this.#save();
  }

  #save(): void {
    writeJsonFile(this.#file, { cursor: this.#cursor, unfinished: this.#unfinished });
  }
}
