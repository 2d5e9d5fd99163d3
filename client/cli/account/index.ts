import type { Command } from "commander";

export const accountCommands: Command[] = [];
