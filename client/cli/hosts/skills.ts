import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Argument, Command } from "commander";
import { readIfThere } from "../../local/files.ts";
import { jsonOption } from "../options.ts";
import { show } from "../output.ts";
import { packageRoot } from "../package.ts";
import type { HostName } from "./set-up.ts";

const source = join(packageRoot, "skills");

/** The folder in which each host keeps its `skills` folder. */
const hostFolders: Record<HostName, string> = {
  claude: process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"),
  codex: join(homedir(), ".agents"),
  cursor: join(homedir(), ".cursor"),
  pi: process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent"),
};

const install = new Command("install")
  .description("copy the skills to where a host looks for them")
  .addArgument(new Argument("<host>", "the coding agent").choices(Object.keys(hostFolders)))
  .option("--force", "replace skills of the same name that differ")
  .addOption(jsonOption())
  .action((host: HostName, options: { force?: boolean; json?: boolean }): void => {
    const directory = directoryOf(host);
    const differing = options.force ? [] : differingSkills(host);
    if (differing.length > 0) {
      throw new Error(`${directory} has another version of ${differing.join(", ")}. Pass --force to replace it.`);
    }

    const skills = installSkills(host);
    show({ directory, skills }, options, () => `Installed ${skills.join(", ")} in ${directory}.`);
  });

export const skillsCommand: Command = new Command("skills").description("install the skills").addCommand(install);

/** The skills that the host has in another version. */
export function differingSkills(host: HostName): string[] {
  const installed = (name: string): string | undefined => readIfThere(directoryOf(host), name, "SKILL.md");
  return skillNames().filter((name) => ![undefined, portable(name)].includes(installed(name)));
}

export function installSkills(host: HostName): string[] {
  for (const name of skillNames()) copySkill(name, join(directoryOf(host), name));
  return skillNames();
}

function directoryOf(host: HostName): string {
  return join(hostFolders[host], "skills");
}

function skillNames(): string[] {
  return readdirSync(source).filter((name) => readIfThere(source, name, "SKILL.md") !== undefined);
}

function copySkill(name: string, destination: string): void {
  const text = portable(name);

  cpSync(join(source, name), destination, { recursive: true });
  writeFileSync(join(destination, "SKILL.md"), text);
  if (text.includes("](checklists/")) {
    cpSync(join(source, "checklists"), join(destination, "checklists"), { recursive: true });
  }
}

/** A host's folder is shared with other people's skills, so the checklists move inside the skill that links to them. */
function portable(name: string): string {
  return String(readIfThere(source, name, "SKILL.md")).replaceAll("](../checklists/", "](checklists/");
}
