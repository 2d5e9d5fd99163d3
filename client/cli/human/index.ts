import type { Command } from "commander";

export const humanCommands: Command[] = [];
