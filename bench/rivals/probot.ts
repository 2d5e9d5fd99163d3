// Probot, storing one row for each delivery. It is started as a process of its own, and tells its parent its port.
import { once } from "node:events";
import { createServer } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { createNodeMiddleware, Probot } from "probot";

const { DATABASE = "", SECRET } = process.env;
const database = new DatabaseSync(DATABASE);
database.exec("PRAGMA journal_mode = WAL; CREATE TABLE deliveries (id TEXT, event TEXT)");
const insert = database.prepare("INSERT INTO deliveries VALUES (?, ?)");

const probot = new Probot({ githubToken: "unused", secret: SECRET, logLevel: "error" });
const middleware = await createNodeMiddleware((app) => app.onAny(({ id, name }) => void insert.run(id, name)), {
  probot,
  webhooksPath: "/webhook",
});

const server = createServer((request, response) => middleware(request, response)).listen(0, "127.0.0.1");
await once(server, "listening");
process.send?.(server.address() ?? {});
process.on("disconnect", () => process.exit());
