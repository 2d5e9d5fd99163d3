import { z } from "zod";
import { seal, unseal } from "../core/secrets.ts";
import type { Env } from "../durable/env.ts";

const PURPOSE = "oauth client";
const CLIENT_KEY = "client:";
/** The id travels in URLs, one of them through GitHub's sign-in. */
export const MAX_REGISTRATION = 1000;

/** What a sign-in needs of the library's record. The secret is a hash. */
const registration = z.object({
  clientName: z.string().optional(),
  redirectUris: z.array(z.string()),
  grantTypes: z.array(z.string()),
  responseTypes: z.array(z.string()),
  tokenEndpointAuthMethod: z.string(),
  authMethodExplicit: z.boolean().optional(),
  clientSecret: z.string().optional(),
});

/** As much of KV as the library uses. */
export interface Storage extends Pick<KVNamespace, "put" | "delete" | "list"> {
  get(key: string, options?: KVNamespaceGetOptions<undefined>): Promise<unknown>;
}

/** Anyone may register, so a registration is not stored: the client's id is the record itself, sealed. */
export async function clientIdFor(env: Env, record: unknown): Promise<string | undefined> {
  const text = JSON.stringify(registration.parse(record));

  return text.length > MAX_REGISTRATION ? undefined : seal(env, PURPOSE, text);
}

/** KV, where each registered client seems to be stored under its id. */
export function storageWithClients(env: Env): Storage {
  const kv = env.OAUTH_KV;

  return {
    get: (key, options) =>
      key.startsWith(CLIENT_KEY) ? clientOf(env, key.slice(CLIENT_KEY.length)) : kv.get(key, options),
    put: kv.put.bind(kv),
    delete: kv.delete.bind(kv),
    list: kv.list.bind(kv),
  };
}

async function clientOf(env: Env, clientId: string): Promise<object | null> {
  const text = await unseal(env, PURPOSE, clientId);

  return text ? { ...JSON.parse(text), clientId } : null;
}
