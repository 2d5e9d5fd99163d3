import { z } from "zod";
import { table } from "../output.ts";
import { outputOf, type Wrangler } from "./wrangler.ts";

const identitySchema = z.object({ accounts: z.array(z.object({ id: z.string(), name: z.string() })) });

/** The id of the Cloudflare account to deploy to. Among several, the person has to choose. */
export async function chooseAccount(wrangler: Wrangler, wanted: string | undefined): Promise<string> {
  // An API token can be allowed to deploy, and not to list accounts.
  if (wanted && /^[\da-f]{32}$/.test(wanted) && process.env.CLOUDFLARE_API_TOKEN) return wanted;

  const answer = await wrangler.ask(["whoami", "--json"]);
  if (/"loggedIn": *false/.test(answer.stdout + answer.stderr)) {
    throw new Error("wrangler is not logged in to Cloudflare. Run `npx wrangler login`, or set CLOUDFLARE_API_TOKEN.");
  }

  const { accounts } = identitySchema.parse(JSON.parse(outputOf(answer, "ask Cloudflare for your accounts")));
  const matching = accounts.filter(
    ({ id, name }) => !wanted || id === wanted || name.toLowerCase() === wanted.toLowerCase(),
  );
  const [account, another] = matching;
  if (account && !another) return account.id;

  const problem = account ? "You have several Cloudflare accounts" : `None of your Cloudflare accounts is "${wanted}"`;
  throw new Error(
    `${problem}. Choose one with --account <id>:\n${table(accounts.map(({ id, name }) => ["", id, name]))}`,
  );
}
