import type { Env } from "./durable/env.ts";
import { app } from "./routes/app.ts";

export { Account } from "./durable/account/index.ts";
export { Installation } from "./durable/installation/index.ts";
export { PullRequest } from "./durable/pull-request/index.ts";
export { Repository } from "./durable/repository/index.ts";

export default { fetch: app.fetch } satisfies ExportedHandler<Env>;
