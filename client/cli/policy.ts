import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Command } from "commander";
import { checkoutRoot } from "../local/checkout.ts";
import { messageOf } from "../local/errors.ts";
import { jsonOption } from "./options.ts";
import { show } from "./output.ts";
import { packageRoot } from "./package.ts";

const STANDARD_INPUT = 0;

const check = new Command("check")
  .description("check a policy file as the server would, with no server or sign-in")
  .argument("[file]", "a path, or - for standard input (default: the checkout's .github/pullwire.yml)")
  .addOption(jsonOption())
  .action(async (given: string | undefined, options: { json?: boolean }): Promise<void> => {
    // biome-ignore lint/style/noRestrictedImports: the check must be the server's own, and only this command loads it
    const { POLICY_PATH, parsePolicyFile } = await import("../../worker/core/policy.ts");
    const file = given ?? (await findPolicy(POLICY_PATH));
    const parsed = parsePolicyFile(readText(file));
    const mistakes = "mistakes" in parsed ? parsed.mistakes : [];

    show({ file, valid: mistakes.length === 0, mistakes }, options, ({ valid }) =>
      valid ? `${file} is valid.` : mistakes.map(({ line, message }) => `${file}:${line}: ${message}`).join("\n"),
    );
    if (mistakes.length > 0) process.exitCode = 1;
  });

const schema = new Command("schema").description("print the JSON Schema of the policy file").action((): void => {
  process.stdout.write(readFileSync(join(packageRoot, "docs", "policy.schema.json")));
});

export const policyCommand: Command = new Command("policy")
  .description("check the policy file before you push it")
  .addCommand(check)
  .addCommand(schema);

async function findPolicy(pathInRepository: string): Promise<string> {
  const root = await checkoutRoot(process.cwd()).catch(() => process.cwd());
  const file = relative(process.cwd(), join(root, pathInRepository));
  if (existsSync(file)) return file;

  const misnamed = file.replace(/yml$/, "yaml");
  if (existsSync(misnamed))
    throw new Error(`${misnamed} must be named ${pathInRepository}. Until then, nothing merges.`);
  throw new Error(`There is no ${file}, so the defaults apply. To check another file, give its path.`);
}

/** Gives nothing for a file that is not UTF-8 text. */
function readText(file: string): string | undefined {
  try {
    const text = readFileSync(file === "-" ? STANDARD_INPUT : file, "utf8");
    return /[\0\uFFFD]/.test(text) ? undefined : text;
  } catch (error) {
    throw new Error(`Cannot read ${file} (${messageOf(error)}). Check the path.`);
  }
}
