import type { Command } from "commander";

export const deployCommands: Command[] = [];
