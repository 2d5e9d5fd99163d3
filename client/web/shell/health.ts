import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Health } from "../../../worker/contract.ts";
import type { Resource } from "../resource.ts";

export const HealthContext = createContext<Resource<Health>>({});

export function useHealth(): Resource<Health> {
  return useContext(HealthContext);
}

/** Whether GitHub may have pull requests, or changes to them, that Pullwire has not been able to read. */
export function isBehind(health: Health | undefined): boolean {
  const { installations = [] } = health ?? {};

  return installations.some(({ failedSweep, failedLists, unread }) => failedSweep || failedLists.length + unread > 0);
}
