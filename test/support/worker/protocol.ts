export interface KnownObject {
  className: string;
  id: string;
  name?: string;
}

/** What the test entry remembers, and is given back after a restart in the TEST_MEMORY binding. */
export interface Memory {
  offset: number;
  objects: KnownObject[];
}

export interface PendingAlarm extends KnownObject {
  /** On the Worker's clock. */
  at: number;
  inMs: number;
  /** Whether it is near enough to fire without `advance`. */
  unaided: boolean;
}

export interface Activity {
  alarms: PendingAlarm[];
  /** Whether an alarm or a chore was running while they were listed. */
  busy: boolean;
}

/** Totals since the Worker started. */
export interface Usage {
  requests: number;
  /** Calls and alarms, by class. */
  calls: Record<string, number>;
  rowsWritten: number;
}

/** Fields to lay over the stored rows of one object whose keys begin with `prefix`. */
export interface Rewrite {
  className: string;
  name: string;
  prefix: string;
  fields: { version?: number; json?: string };
}
