// An agent's process whose mind is in the test: it says who it is, then relays the protocol to the given port.
import { connect } from "node:net";

const socket = connect(Number(process.argv[2]), "127.0.0.1");

socket.write(`${JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env })}\n`);
socket.on("close", () => process.exit());
socket.pipe(process.stdout);

if (process.argv[3] === "stubborn") {
  process.on("SIGTERM", () => undefined);
  process.stdin.pipe(socket, { end: false });
} else {
  process.stdin.pipe(socket);
}
