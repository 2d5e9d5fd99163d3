#!/usr/bin/env node
import { Command } from "commander";
import { manifest } from "./package.ts";
import { run } from "./run.ts";
import { serveCommand } from "./serve/command.ts";

// Every start loads these modules, so a command imports anything heavy inside its action.
const commands: Command[] = [serveCommand];

const program = new Command("pullwire").description(manifest.description).version(manifest.version);
for (const command of commands) program.addCommand(command);

await run(program);
