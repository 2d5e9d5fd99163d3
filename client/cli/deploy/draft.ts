import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { readJsonFile, writeJsonFile } from "../../local/json-file.ts";
import { configPath } from "../../local/settings.ts";

const stepSchema = z.discriminatedUnion("step", [
  /** The browser may be on GitHub's page, which will send it back to this port. */
  z.object({ step: z.literal("asked"), githubUrl: z.string(), port: z.number(), state: z.string() }),
  /** The App exists, and for an hour this code can be traded for its credentials. */
  z.object({ step: z.literal("created"), githubUrl: z.string(), code: z.string() }),
  /** These are the only copies, until the Worker has them. Without an App there is no `installUrl`. */
  z.object({
    step: z.literal("secrets"),
    githubUrl: z.string(),
    secrets: z.object({ GITHUB_WEBHOOK_SECRET: z.string() }).catchall(z.string()),
    installUrl: z.string().optional(),
  }),
]);

export type Step = z.infer<typeof stepSchema>;
export type Credentials = Extract<Step, { step: "secrets" }>;

/** How far a set-up has come, kept in a private file so that an interruption loses nothing. */
export class Draft {
  readonly path: string;

  constructor({ accountId, name }: { accountId: string; name: string }) {
    this.path = join(dirname(configPath()), `deploying-${accountId}-${name}.json`);
  }

  read(): Step | undefined {
    return readJsonFile(this.path, (value) => {
      const parsed = z.union([stepSchema, z.strictObject({}).transform(() => undefined)]).safeParse(value);
      if (parsed.success) return parsed.data;
      throw new Error("it is damaged, and may hold the App's key. Restore it, or move it away to start afresh.");
    });
  }

  save<Saved extends Step>(step: Saved): Saved {
    writeJsonFile(this.path, step);
    return step;
  }

  discard(): void {
    rmSync(this.path, { force: true });
  }
}
