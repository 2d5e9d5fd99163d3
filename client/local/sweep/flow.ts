import type { Status } from "../../../worker/contract.ts";
import type { Input } from "../connection.ts";
import type { Toolbox } from "../toolbox.ts";
import type { Standing } from "./outcome.ts";

/** One pull request's turn in a sweep. */
export interface Visit {
  status: Status;
  autonomy: "propose" | "auto";
  /** For reading. Writes go through `act`. */
  toolbox: Toolbox;
  /** Calls a tool that may write, and notes its status. In a dry run, the visit ends here. */
  act(tool: string, input?: Input): Promise<Answer>;
}

export interface Answer {
  status: string;
  reasons?: Status["blockers"];
}

export interface Flow {
  /** Its open pull requests, as `owner/name#12`. Without `repo`, in every repository. */
  list(toolbox: Toolbox, repo?: string): Promise<string[]>;
  /** Takes the steps that need no model. Gives nothing for a pull request that is not this flow's business. */
  visit(visit: Visit): Promise<Standing | undefined>;
}
