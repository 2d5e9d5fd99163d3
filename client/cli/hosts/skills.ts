import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, Command } from "commander";
import { jsonOption } from "../arguments.ts";
import { show } from "../output.ts";
import { packageRoot } from "../package.ts";
import { type HostName, hosts } from "./hosts.ts";

const source = join(packageRoot, "skills");

const install = new Command("install")
  .description("copy the skills to where a host looks for them")
  .addArgument(new Argument("<host>", "the coding agent").choices(Object.keys(hosts)))
  .option("--force", "replace skills of the same name that differ")
  .addOption(jsonOption())
  .action((host: HostName, options: { force?: boolean; json?: boolean }): void => {
    const directory = hosts[host].skillsDirectory();
    const skills = readdirSync(source).filter((name) => readSkill(source, name) !== undefined);

    const differs = (name: string): boolean =>
      ![undefined, readSkill(source, name)].includes(readSkill(directory, name));
    const differing = options.force ? [] : skills.filter(differs);
    if (differing.length > 0) {
      throw new Error(`${directory} has another version of ${differing.join(", ")}. Pass --force to replace it.`);
    }

    for (const name of skills) cpSync(join(source, name), join(directory, name), { recursive: true });
    show({ directory, skills }, options, () => `Installed ${skills.join(", ")} in ${directory}.`);
  });

export const skillsCommand: Command = new Command("skills").description("install the skills").addCommand(install);

function readSkill(directory: string, name: string): string | undefined {
  const file = join(directory, name, "SKILL.md");
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}
