import { type Command, CommanderError } from "commander";
import { messageOf } from "../local/errors.ts";

const FAILED = 1;
const USAGE = 2;

/** Runs the command line. What a command throws is printed as one message; `command.error()` is for wrong usage. */
export async function run(program: Command): Promise<void> {
  reportWrongUsage(program, program.name());

  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : USAGE;
      return;
    }

    console.error(`pullwire: ${messageOf(error)}`);
    process.exitCode = FAILED;
  }
}

/** Commander then points to the help, and throws where it would exit. */
function reportWrongUsage(command: Command, path: string): void {
  command.exitOverride().showHelpAfterError(`See \`${path} --help\`.`);
  for (const child of command.commands) reportWrongUsage(child, `${path} ${child.name()}`);
}
