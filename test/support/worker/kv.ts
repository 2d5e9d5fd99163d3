const STALE_SECONDS = 60;

/** Cloudflare's KV can give a deleted value for a minute. The local one forgets it at once. */
export function withStaleReads(kv: KVNamespace): Pick<KVNamespace, "get" | "put" | "list" | "delete"> {
  return {
    get: kv.get.bind(kv),
    put: kv.put.bind(kv),
    list: kv.list.bind(kv),

    async delete(key) {
      const value = await kv.get(key);
      if (value !== null) await kv.put(key, value, { expirationTtl: STALE_SECONDS });
    },
  };
}
