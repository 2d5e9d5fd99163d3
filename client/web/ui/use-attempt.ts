import { useState } from "preact/hooks";
import { messageOf } from "../api.ts";

export interface Attempt {
  busy?: boolean;
  error?: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of a button that calls the server. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<Omit<Attempt, "run">>({});

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  }

  return { ...state, run };
}
