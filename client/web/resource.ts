import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../local/errors.ts";
import { api, isTemporary } from "./api.ts";
import { onChange } from "./live.ts";

/** Waits grow, and access ends, with no change to announce them. */
const POLL = 30_000;

export interface Resource<Data> {
  data?: Data;
  error?: string;
  loadedAt?: number;
  /** The last answer to any path, for the filters that must stay in reach while `data` is absent. */
  latest?: Data;
}

interface Options {
  /** The least time between two requests. */
  gap?: number;
  /** Which live changes call for a new request. By default, all. */
  affectedBy?(changed: string[]): boolean;
  /** Follows live changes even while the page is out of sight. */
  whileHidden?: boolean;
}

/** Keeps a route's answer current while the page is in sight. Requests never overlap, and a burst becomes one. */
export function useResource<Data>(path: string, { gap = 650, affectedBy, whileHidden }: Options = {}): Resource<Data> {
  const [resource, setResource] = useState<Resource<Data> & { path: string }>({ path });

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let busy = false;
    let wanted = false;

    async function load(): Promise<void> {
      try {
        const data = await api<Data>(path, { signal });
        if (!signal.aborted) setResource({ path, data, latest: data, loadedAt: Date.now() });
      } catch (error) {
        if (signal.aborted) return;

        // An outage leaves the last answer on show. A refusal takes it away, since access may be what was lost.
        setResource((held) => {
          const kept = held.path === path ? held : { latest: held.latest };
          return { ...(isTemporary(error) && kept), path, error: messageOf(error) };
        });
      }
    }

    async function refresh(): Promise<void> {
      wanted = true;
      if (busy) return;

      busy = true;
      while (wanted && !signal.aborted) {
        wanted = false;
        await Promise.all([load(), new Promise((resume) => setTimeout(resume, gap))]);
      }
      busy = false;
    }

    const refreshIfSeen = (): void => void (document.hidden || refresh());
    const poll = setInterval(refreshIfSeen, POLL);
    const unlisten = onChange((changed) => {
      const isAffected = !changed || !affectedBy || affectedBy(changed);
      if (isAffected && (whileHidden || !document.hidden)) void refresh();
    });
    document.addEventListener("visibilitychange", refreshIfSeen, { signal });
    void refresh();

    return () => {
      stop.abort();
      clearInterval(poll);
      unlisten();
    };
  }, [path]);

  return resource.path === path ? resource : { latest: resource.latest };
}
