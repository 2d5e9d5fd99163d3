import { type Command, CommanderError } from "commander";

const FAILED = 1;
const USAGE = 2;

/** Runs the command line. What a command throws is printed as one message; `command.error()` is for wrong usage. */
export async function run(program: Command): Promise<void> {
  throwInsteadOfExiting(program);

  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : USAGE;
      return;
    }

    console.error(`pullwire: ${error instanceof Error ? error.message : error}`);
    process.exitCode = FAILED;
  }
}

function throwInsteadOfExiting(command: Command): void {
  command.exitOverride();
  command.commands.forEach(throwInsteadOfExiting);
}
