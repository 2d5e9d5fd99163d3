import type { CallOptions, Connection, Input, Tool } from "../connection.ts";
import type { ProjectSettings } from "../project.ts";

export interface Call extends CallOptions {
  name: string;
  input: Input;
  /** The call's `workspace`, or else the working directory. */
  directory: string;
  connection: Connection;
  /** Empty unless the project is trusted. */
  project(): Promise<ProjectSettings>;
}

/** What a client adds to remote tools, because it has a checkout and the server has none. */
export interface Adapter {
  /** The tools that it applies to. Without a list, all. */
  tools?: string[];
  /** Changes what the model is shown. */
  describe?(tool: Tool): Tool;
  /** `next` passes an input on towards the server, and gives the result's text. Throw to refuse. */
  call(call: Call, next: (input: Input) => Promise<string>): Promise<string>;
}
