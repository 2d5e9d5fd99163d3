#!/usr/bin/env node
import { Command } from "commander";
import { accountCommands } from "./account/index.ts";
import { deployCommands } from "./deploy/index.ts";
import { humanCommands } from "./human/index.ts";
import { manifest } from "./package.ts";
import { run } from "./run.ts";
import { serveCommand } from "./serve/command.ts";

// Every start loads these modules, so a command imports anything heavy inside its action.
const commands: Command[] = [...humanCommands, ...accountCommands, serveCommand, ...deployCommands];

const program = new Command("pullwire").description(manifest.description).version(manifest.version);
for (const command of commands) program.addCommand(command);

await run(program);
