import type { Feature } from "../api/feature.ts";
import { channels } from "./routes/channels.ts";
import { decisions } from "./routes/decisions.ts";
import { inbox } from "./routes/inbox.ts";

export const notify: Feature = { routes: [inbox, decisions, channels] };
