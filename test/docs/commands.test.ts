import { execFile } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";

const read = (page) => readFileSync(join(packageRoot, page), "utf8");

async function helpOf(words: string[]): Promise<string> {
  const main = join(packageRoot, "client/cli/main.ts");
  return (await promisify(execFile)(process.execPath, [main, ...words, "--help"])).stdout;
}

/** The commands to type, without their comments. */
const lines = globSync(["docs/quick-start.md", "docs/guides/*.md"], { cwd: packageRoot }).flatMap(
  (page) => read(page).match(/(?<=^pullwire )[^#\n]+/gm) ?? [],
);

/** Each command, with its subcommand or first argument if that is a plain word. */
const commands = Map.groupBy(lines, (line) => /^[a-z]+(?: [a-z]+(?= |$))?/.exec(line)[0]);

test.for([...commands])("the guides' `pullwire %s` exists, with its options", async ([command, uses]) => {
  const words = command.split(" ");
  const help = await helpOf(words);

  expect(help).toContain(`Usage: pullwire ${words[0]}`);
  expect(help.match(/[\w-]+/g)).toEqual(
    expect.arrayContaining([...words, ...(uses.join(" ").match(/--[\w-]+/g) ?? [])]),
  );
});

test("the command line's page names every command", async () => {
  const names = (await helpOf([])).match(/(?<=^ {2})(?!pullwire|help)[a-z]+/gm);

  expect(names).toContain("status");
  expect(names.filter((name) => !read("docs/cli.md").includes(`\`${name}\``))).toEqual([]);
});
