import { base64url } from "jose";
import type { Config } from "./config.ts";

const IV_BYTES = 12;
const encoder = new TextEncoder();

export async function sha256(text: string): Promise<string> {
  return base64url.encode(new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(text))));
}

export function randomId(bytes = 16): string {
  return base64url.encode(crypto.getRandomValues(new Uint8Array(bytes)));
}

async function keyOf({ ENCRYPTION_KEY }: Config): Promise<CryptoKey> {
  if (!ENCRYPTION_KEY) throw new Error("ENCRYPTION_KEY is not set.");

  const material = await crypto.subtle.digest("SHA-256", encoder.encode(ENCRYPTION_KEY));
  return crypto.subtle.importKey("raw", material, "AES-GCM", false, ["encrypt", "decrypt"]);
}

/** Encrypts and signs. What was sealed for one `purpose` does not open for another. */
export async function seal(config: Config, purpose: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
  const algorithm = { name: "AES-GCM", iv, additionalData: encoder.encode(purpose) };
  const sealed = await crypto.subtle.encrypt(algorithm, await keyOf(config), encoder.encode(text));

  return base64url.encode(Uint8Array.of(...iv, ...new Uint8Array(sealed)));
}

/** Gives `undefined` for anything that this deployment did not seal for this purpose. */
export async function unseal(config: Config, purpose: string, sealed: string): Promise<string | undefined> {
  const key = await keyOf(config);

  try {
    const bytes = base64url.decode(sealed);
    const algorithm = { name: "AES-GCM", iv: bytes.subarray(0, IV_BYTES), additionalData: encoder.encode(purpose) };
    return new TextDecoder().decode(await crypto.subtle.decrypt(algorithm, key, bytes.subarray(IV_BYTES)));
  } catch {
    return undefined;
  }
}
