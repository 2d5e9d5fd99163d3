import { showLink } from "../../local/browser.ts";
import { print, table } from "../output.ts";
import { createApp } from "./app.ts";
import { RemoteWorker } from "./cloudflare.ts";
import { type Credentials, Draft } from "./draft.ts";
import { findWorkerToken, GITHUB } from "./github.ts";
import { awaitAnswer, awaitReady, takesSecret } from "./health.ts";
import { EVENTS, ORGANIZATION_EVENTS } from "./manifest.ts";
import { type DeployOptions, newKey, plan, type Secrets, secretsToStore } from "./plan.ts";
import { Wrangler } from "./wrangler.ts";

export async function deploy(options: DeployOptions): Promise<void> {
  const wrangler = new Wrangler();

  try {
    await deployTo(await RemoteWorker.locate(wrangler, options), options);
  } finally {
    wrangler.close();
  }
}

async function deployTo(worker: RemoteWorker, options: DeployOptions): Promise<void> {
  const draft = new Draft(worker);
  const reached = draft.read();
  const found = await worker.secretNames();
  const stored = found ?? [];

  const mode = plan({ name: worker.name, stored, reached, options });
  const githubUrl = options.githubUrl ?? reached?.githubUrl ?? GITHUB;
  const token = mode === "token" && !stored.includes("GITHUB_TOKEN") ? await checkedToken(githubUrl) : undefined;

  if (!found) await worker.adoptNamespaces();
  const url = await upload(worker, options.url);

  let credentials = reached?.step === "secrets" ? reached : undefined;
  if (mode === "app") {
    credentials ??= await createApp(draft, { githubUrl, org: options.org, workerName: worker.name, workerUrl: url });
  } else if (mode === "token") {
    credentials ??= draft.save({ step: "secrets", githubUrl, secrets: { GITHUB_WEBHOOK_SECRET: newKey() } });
  }

  const sent = credentials || !stored.includes("ENCRYPTION_KEY") ? await store(worker, credentials, token) : {};
  await awaitReady(url, sent.GITHUB_WEBHOOK_SECRET);
  if (credentials && !sent.GITHUB_WEBHOOK_SECRET) await requireInForce(url, credentials, draft);

  const installUrl = credentials?.installUrl;
  if (installUrl) await showLink(installUrl, "Install the App on your repositories", print);
  print(`\n${summary(url, mode === "app" || stored.includes("GITHUB_APP_ID"), credentials)}`);
  draft.discard();
}

async function checkedToken(githubUrl: string): Promise<string> {
  const { token, login } = await findWorkerToken(githubUrl);
  console.error(`The Worker will read and label as ${login}, whose token it stores.`);

  return token;
}

/** Gives the Worker's address once it answers there, so that no App is made for a wrong one. */
async function upload(worker: RemoteWorker, ownUrl: string | undefined): Promise<string> {
  const workersDevUrl = await worker.upload();
  const url = ownUrl ?? workersDevUrl;
  if (!url) throw new Error("The Worker has no workers.dev address. Run this again with its own, as --url.");

  console.error(`Waiting for ${url} to answer.`);
  await awaitAnswer(url);
  return url;
}

/** Stores what the Worker lacks, and gives that. */
async function store(worker: RemoteWorker, credentials?: Credentials, token?: string): Promise<Secrets> {
  // The browser may have taken long, and someone else may have stored secrets since they were listed.
  const secrets = secretsToStore((await worker.secretNames()) ?? [], credentials, token);
  const names = Object.keys(secrets);

  if (names.length > 0) {
    console.error(`Storing ${names.join(", ")}.`);
    await worker.storeSecrets(secrets);
  }
  return secrets;
}

/** The draft holds the only other copy, so it may go only when the Worker has shown that it uses these. */
async function requireInForce(url: string, { secrets }: Credentials, draft: Draft): Promise<void> {
  if (await takesSecret(url, secrets.GITHUB_WEBHOOK_SECRET)) return;

  throw new Error(
    "The Worker is upgraded, but it was set up with other credentials in the meantime, and keeps those. " +
      `The ones from this machine are in ${draft.path}. Delete that file and any spare App, or store them with \`wrangler secret put\`.`,
  );
}

/** The addresses, and what is left for the person to do. `credentials` are those that this set-up made. */
function summary(url: string, usesApp: boolean, credentials: Credentials | undefined): string {
  const login = `pullwire login ${url}${usesApp ? "" : " --with-token"}`;
  const addresses = table([
    ["", "MCP", `${url}/mcp`],
    ["", "Dashboard", usesApp ? `${url}/` : `${url}/ (\`pullwire dashboard\` signs you in)`],
  ]);

  return [
    credentials ? "Pullwire is deployed." : "Pullwire is upgraded, and has kept its secrets.",
    addresses,
    ...(credentials && !usesApp ? webhookAdvice(url, credentials.secrets.GITHUB_WEBHOOK_SECRET) : []),
    `Sign in with \`${login}\`, then check the whole chain with \`pullwire doctor\`.`,
  ].join("\n\n");
}

function webhookAdvice(url: string, secret: string): string[] {
  return [
    "Add this webhook to each repository, or once to the organisation. The secret is not shown again.",
    table([
      ["", "Payload URL", `${url}/webhook`],
      ["", "Content type", "application/json"],
      ["", "Secret", secret],
      ["", "Events", EVENTS.filter((event) => !ORGANIZATION_EVENTS.includes(event)).join(", ")],
      ["", "For an organisation also", ORGANIZATION_EVENTS.join(", ")],
    ]),
  ];
}
