import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { expectNothingLeft, launchSmoke, QUEUE_POLICY, runCi } from "./smoke.ts";
import { ended } from "./team.ts";

const stack = await startStack();
const agent = await stack.agent("bob", { scopes: ["read", "write", "merge"] });
afterAll(() => stack.close());

/** Stands between the script and a server, and makes each replacement in the paths and bodies that pass. */
async function relay(target, replacements, onUpgrade = (_request, socket) => socket.destroy()) {
  const alter = (passing) => replacements.reduce((altered, [from, to]) => altered.replace(from, to), passing);

  const server = createServer(async (request, response) => {
    const { host: _host, "content-length": _length, "transfer-encoding": _encoding, ...headers } = request.headers;
    const body = alter(await text(request)) || undefined;
    const answer = await fetch(target + alter(request.url), { method: request.method, headers, body });

    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "text/plain" });
    response.end(alter(await answer.text()));
  });

  await once(server.on("upgrade", onUpgrade).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Lets a socket open and give its first page, and then nothing. */
function goSilent({ url, headers }, socket) {
  const { hostname, port, host } = new URL(stack.url);
  const { "sec-websocket-extensions": _compression, ...kept } = { ...headers, host };
  const lines = Object.entries(kept).map(([name, value]) => `${name}: ${value}\r\n`);

  const upstream = connect(Number(port), hostname);
  onTestFinished(() => [upstream, socket].forEach((one) => void one.destroy()));
  upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
  upstream.on("data", (chunk) => {
    socket.write(chunk);
    if (chunk.includes('"cursor"')) upstream.pause();
  });
  socket.on("error", () => upstream.destroy());
}

const pullwireWith = async (replacements, onUpgrade?) => ({
  PULLWIRE_URL: await relay(stack.url, replacements, onUpgrade),
});

async function githubWith(replacements) {
  const { url } = stack.sandbox;

  return pullwireWith([[`"github":"${url}"`, `"github":"${await relay(url, replacements)}"`]]);
}

async function githubFailingAt(path) {
  onTestFinished(() => stack.faults());
  await stack.faults({ failMatching: [path] });
}

const CASES = [
  ["a refused socket", "main", () => pullwireWith([]), /Could not open a live socket: .*stop WebSockets/],
  ["a silent socket", "main", () => pullwireWith([], goSilent), /Could not hear that on the socket: nothing came/],
  [
    "a rename that GitHub does not see",
    "review",
    () => githubWith([['"status":"renamed"', '"status":"added"']]),
    /Could not open a pull request that renames a file: GitHub shows no renamed file/,
  ],
  [
    "a refused sign-in",
    "review",
    () => pullwireWith([[/code=[^"]+/, "code=used"]]),
    /Could not sign in as you.*with no session/,
  ],
  [
    "another user's GitHub token",
    "review",
    () => ({ GITHUB_TOKEN: stack.carol.token }),
    /Could not confirm and post .*Is the GitHub token its user's/,
  ],
  ["a review that GitHub fails", "review", () => githubFailingAt("/reviews"), /Could not confirm and post a review/],
  [
    "a range that moves, a suggestion that is lost, and a comment on the old name",
    "review",
    () =>
      pullwireWith([
        ['"startLine":9', '"startLine":10'],
        ["```suggestion", "```"],
        ['-new.txt","line":15,"side":"LEFT"', '-old.txt","line":15,"side":"LEFT"'],
      ]),
    /edited.txt:9-11 \(RIGHT\) is at \S+:10-11.*\n.*no comment .*:12-13.*\n.*no comment .*new.txt:15 \(LEFT\)/,
  ],
  [
    "a queue that opens no batch",
    "queue",
    () => pullwireWith([['"action":"start","debounceMinutes":0,"autoMerge":true', '"action":"start"']]),
    /see a batch open: nothing came/,
  ],
  [
    "a merge without a batch",
    "queue",
    () => githubWith([['"merged":false', '"merged":true']]),
    /merged without a batch/,
  ],
  ["a failing CI", "queue", () => {}, /Could not wait for the repository's CI.*It failed/, () => "failure"],
  [
    "a batch that never passes",
    "queue",
    () => {},
    /Could not see the batch pass.*#1 is in the queue, testing/,
    (branch) => (branch.startsWith("pullwire/queue/") ? "pending" : "success"),
  ],
  [
    "another tree than the tested one",
    "queue",
    () => githubWith([[/(?<=git\/ref\/heads%2F)\S+-queue-base$/, "main"]]),
    /Could not see that what landed is what was tested/,
  ],
  [
    "a batch's branch that stays",
    "queue",
    () => githubWith([[/(?<=git\/ref\/heads%2F)pullwire%2Fqueue\S+$/, "main"]]),
    /Could not see the batch closed, and its branch deleted/,
  ],
];

test.for(CASES)("it fails on %s, and cleans up", async ([, part, arrange, message, stateOf]) => {
  const repo = await stack.createRepo({ policy: QUEUE_POLICY });
  runCi(stack, repo, stateOf);
  const args = ["--repo", repo.name, "--only", part, "--timeout", "15"];
  const { code, stdout, stderr } = await ended(launchSmoke(stack, agent, args, await arrange()));

  expect(code, stdout).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain("yourself");
  await expectNothingLeft(stack, agent, repo);

  // GitHub limits how much one user may create in a minute.
  await stack.advance(60_000);
});

test("without CI the queue is left out, and the rest still passes", async () => {
  const repo = await stack.createRepo({ policy: QUEUE_POLICY });
  const { code, stdout, stderr } = await ended(launchSmoke(stack, agent, ["--repo", repo.name]));

  expect(code, stderr).toBe(0);
  expect(stdout).toContain("Posting a review works.\nThe merge queue was not tested. It needs CI");
  await expectNothingLeft(stack, agent, repo);
});
