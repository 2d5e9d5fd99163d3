import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { writeJsonFile } from "../../local/json-file.ts";
import { takeLock } from "../../local/lock.ts";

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
  const lock = takeLock(
    join(directory, "lock.sqlite"),
    `${directory} is in use by another \`pullwire serve\`. Stop that one, or pass another --state.`,
  );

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
