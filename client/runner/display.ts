import type { Job, TakeResult, TryOutcome, Usage } from "../../worker/contract.ts";
import { print } from "../cli/output.ts";

const MAX_STEP_LENGTH = 160;

const OUTCOMES: Record<TryOutcome, string> = {
  done: "Done",
  failed: "Failed",
  "timed-out": "Timed out",
  lost: "Lost",
  "handed-back": "Handed back",
  cancelled: "Cancelled",
};

interface Summary {
  outcome: TryOutcome;
  detail?: string;
  ms: number;
  usage?: Usage;
}

/** What a runner prints as it works: one line for each thing that happens, in words or as JSON. */
export class Display {
  readonly #options: { json?: boolean; verbose?: boolean };

  constructor(options: { json?: boolean; verbose?: boolean }) {
    this.#options = options;
  }

  started(job: Job, log: string): void {
    const number = job.tries.filter(({ outcome }) => outcome !== "handed-back").length;
    const text = `Started at ${job.headSha.slice(0, 7)}${number > 1 ? `, try ${number}` : ""}. Log: ${log}`;

    this.#show(job, text, { event: "started", headSha: job.headSha, try: number, log });
  }

  step(job: Job, text: string): void {
    if (!this.#options.verbose) this.#show(job, text.slice(0, MAX_STEP_LENGTH), { event: "step", text });
  }

  logLine(job: Job, text: string): void {
    if (this.#options.verbose) this.#show(job, text, { event: "log", text });
  }

  ended(job: Job, summary: Summary): void {
    const { outcome, detail, ms, usage = {} } = summary;
    const tokens = (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
    const spent = [
      `${Math.round(ms / 1000)} s`,
      tokens > 0 && `${tokens.toLocaleString("en-US")} tokens`,
      usage.cost && `${usage.cost.amount.toFixed(2)} ${usage.cost.currency}`,
    ];

    const text = `${OUTCOMES[outcome]} (${spent.filter(Boolean).join(", ")}). ${detail ?? ""}`;
    this.#show(job, text, { event: "ended", ...summary });
  }

  passedOver({ id, pr, why }: TakeResult["passedOver"][number]): void {
    this.#show({ id, pr }, `Not taken. ${why}`, { event: "passed-over", why });
  }

  #show({ id, pr, kind }: Partial<Job>, text: string, data: object): void {
    const time = new Date().toTimeString().slice(0, 8);
    const subject = [pr ?? `job ${id}`, kind].filter(Boolean).join(" ");

    if (this.#options.json) console.log(JSON.stringify({ job: id, pr, kind, ...data }));
    else print(`${time} ${subject}: ${text.replace(/\s*\n\s*/g, " ").trimEnd()}`);
  }
}
