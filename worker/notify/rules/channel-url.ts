import type { ChannelKind } from "./channel.ts";

/** A URL's parser has already turned every other spelling of an address, such as 0x7f.1, into one of these forms. */
const ADDRESS = /^(\[.*\]|[\d.]+)$/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const PRIVATE_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|lan|home|corp|arpa)$/;

const SERVICE_HOSTS: [ChannelKind, RegExp][] = [
  ["slack", /^hooks\.slack(-gov)?\.com$/],
  ["discord", /(^|\.)discord(app)?\.com$/],
  ["teams", /\.(logic\.azure|api\.powerplatform|webhook\.office)\.com$/],
];

/**
 * Why Pullwire will not call a URL, in words that do not repeat it. What a public name resolves to is left to the
 * network, which reaches no private address.
 */
export function refusalOfUrl(text: string, kind: ChannelKind, allowsLoopback: boolean): string | undefined {
  const url = URL.parse(text);
  if (!url || /\s/.test(text)) return "That is not a URL. Paste the whole of it, from https:// on.";
  if (url.username || url.password) return "The URL must not hold a user name or a password.";

  const host = url.hostname.replace(/\.+$/, "");
  if (allowsLoopback && LOOPBACK.test(host) && ["http:", "https:"].includes(url.protocol)) return undefined;

  if (url.protocol !== "https:") return "The URL must begin with https://.";
  if (ADDRESS.test(host)) return "The URL must name a public host, and not an IP address.";
  if (PRIVATE_NAME.test(host)) return "The URL must name a host on the public internet.";

  const [service = kind] = SERVICE_HOSTS.find(([, hosts]) => hosts.test(host)) ?? [];
  return service === kind ? undefined : `That URL is for ${service}, so add it as that kind.`;
}
