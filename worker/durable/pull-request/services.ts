import { ReadyLabel } from "../../monitor/state/ready-label.ts";
import type { ObjectContext } from "../base-object.ts";
import { Expiry } from "./expiry.ts";
import { FirstRead } from "./first-read.ts";
import { Notifier } from "./notifier.ts";
import { Publisher } from "./publisher.ts";
import { Pull } from "./pull.ts";
import { Timeline } from "./timeline.ts";
import { Writes } from "./writes.ts";

/** What the features of a pull request's object are built on. */
export interface Services {
  pull: Pull;
  label: ReadyLabel;
  notifier: Notifier;
  publisher: Publisher;
  timeline: Timeline;
  writes: Writes;
}

export function createServices(objectContext: ObjectContext): Services {
  const pull = new Pull(objectContext);
  const notifier = new Notifier(pull);
  const label = new ReadyLabel(pull);
  const timeline = new Timeline(pull);
  const publisher = new Publisher(pull);
  pull.join(new FirstRead(pull));
  pull.join(new Expiry(pull));

  return { pull, label, notifier, publisher, timeline, writes: new Writes(pull) };
}
