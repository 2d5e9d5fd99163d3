// The hook of Claude Code's plugin. It is no command of main.ts, which exits with 2 for one that it does not know:
// after a downgrade, that would wake the conversation without end.
import { text } from "node:stream/consumers";
import { messageOf } from "../local/errors.ts";
import { announce, type HookInput, listen } from "../plugins/claude-hook.ts";

/** Claude Code then gives standard error to the model. */
const WAKE = 2;

const [role, config] = process.argv.slice(2);
if (config) process.env.PULLWIRE_CONFIG = config;

function end(code: number, message = ""): void {
  // A closed WebSocket can hold the process for long.
  process.stderr.write(message, () => process.exit(code));
}

try {
  const input: HookInput = JSON.parse(await text(process.stdin));

  if (role === "announce") {
    const additionalContext = announce(input);
    const hookSpecificOutput = { hookEventName: input.hook_event_name, additionalContext };
    if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput }));
  } else {
    const events = await listen(input);
    end(events ? WAKE : 0, events);
  }
} catch (error) {
  end(1, `pullwire: ${messageOf(error)}\n`);
}
