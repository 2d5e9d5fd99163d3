import type { Command } from "commander";
import { freeze, unfreeze } from "./freeze.ts";
import { dashboard, login, logout, whoami } from "./login.ts";
import { token } from "./token.ts";

export const accountCommands: Command[] = [login, logout, whoami, token, dashboard, freeze, unfreeze];
