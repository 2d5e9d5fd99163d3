import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { z } from "zod";
import { writeJsonFile } from "../../local/json-file.ts";

/** Long enough for a server that was just told to stop. */
const LOCK_WAIT_MS = 2000;
const SQLITE_BUSY = 5;

const OWN_ENTRIES = ["/secrets.json*", "/lock.sqlite", "/worker/", "/github/"];

const Secrets = z.object({
  /** Whose data this is: "sandbox", or GitHub's host name. */
  github: z.string(),
  encryptionKey: z.string(),
  webhookSecret: z.string(),
  /** Agent tokens, by `login/name`. */
  tokens: z.record(z.string(), z.string()),
});
type Secrets = z.infer<typeof Secrets>;

/** A state directory, held by this process alone until it is closed. */
export interface State {
  directory: string;
  secrets: Secrets;
  save(): void;
  close(): void;
}

export function openState(path: string, github: string): State {
  const directory = resolve(path);
  const file = join(directory, "secrets.json");

  if (!existsSync(file)) createPrivately(directory);
  const lock = takeLock(directory);

  try {
    const secrets = existsSync(file) ? readSecrets(file) : newSecrets(github);
    if (secrets.github !== github) {
      throw new Error(`${directory} holds the state of ${secrets.github}, not ${github}. Pass another --state.`);
    }

    const save = (): void => writeJsonFile(file, secrets);
    save();

    return { directory, secrets, save, close: () => lock.close() };
  } catch (error) {
    lock.close();
    throw error;
  }
}

/** The directory may lie in someone's checkout, where its tokens must not be committed. */
function createPrivately(directory: string): void {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });

    const ignored = readdirSync(directory).length === 0 ? ["*"] : ["", ...OWN_ENTRIES];
    appendFileSync(join(directory, ".gitignore"), `${ignored.join("\n")}\n`);
  } catch (cause) {
    throw new Error(`Cannot keep state in ${directory} (${cause}). Pass another --state.`, { cause });
  }
}

/** SQLite's lock is the kernel's, so it ends with its process and is never stale. */
function takeLock(directory: string): DatabaseSync {
  const lock = new DatabaseSync(join(directory, "lock.sqlite"), { timeout: LOCK_WAIT_MS });

  try {
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock;
  } catch (cause) {
    lock.close();
    if (!(cause instanceof Error && "errcode" in cause && cause.errcode === SQLITE_BUSY)) throw cause;
    throw new Error(`${directory} is in use by another \`pullwire serve\`. Stop that one, or pass another --state.`);
  }
}

function readSecrets(file: string): Secrets {
  const text = readFileSync(file, "utf8");

  try {
    return Secrets.parse(JSON.parse(text));
  } catch (cause) {
    throw new Error(`${file} is damaged. Restore it, or pass another --state to start afresh.`, { cause });
  }
}

function newSecrets(github: string): Secrets {
  return {
    github,
    encryptionKey: randomBytes(32).toString("base64"),
    webhookSecret: randomBytes(24).toString("hex"),
    tokens: {},
  };
}
