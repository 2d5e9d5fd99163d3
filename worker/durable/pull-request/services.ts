import { ReadyLabel } from "../../monitor/state/ready-label.ts";
import type { Ground } from "../base-object.ts";
import { Expiry } from "./expiry.ts";
import { FirstRead } from "./first-read.ts";
import { Mail } from "./notifier.ts";
import { Publisher } from "./publisher.ts";
import { Pull } from "./pull.ts";
import { Timeline } from "./timeline.ts";
import { Writes } from "./writes.ts";

/** What the features of a pull request's object are built on. */
export interface Parts {
  pull: Pull;
  label: ReadyLabel;
  mail: Mail;
  publisher: Publisher;
  timeline: Timeline;
  writes: Writes;
}

export function assemble(ground: Ground): Parts {
  const pull = new Pull(ground);
  const mail = new Mail(pull);
  const label = new ReadyLabel(pull);
  const timeline = new Timeline(pull);
  const publisher = new Publisher(pull);
  pull.join(new FirstRead(pull));
  pull.join(new Expiry(pull));

  return { pull, label, mail, publisher, timeline, writes: new Writes(pull) };
}
