import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Health, Viewer } from "../../../worker/contract.ts";
import type { Resource } from "../resource.ts";

export const ViewerContext = createContext<Viewer>({ login: "", repos: [] });

export function useViewer(): Viewer {
  return useContext(ViewerContext);
}

/** These only decide which buttons to offer. The Worker checks each request itself. */
export function mayPush({ repos }: Viewer, repo: string): boolean {
  return repos.some(({ name, permission }) => name === repo && permission !== "read");
}

export function maintained({ repos }: Viewer): string[] {
  return repos.flatMap(({ name, permission }) => (permission === "maintain" || permission === "admin" ? name : []));
}

export const HealthContext = createContext<Resource<Health>>({});

export function useHealth(): Resource<Health> {
  return useContext(HealthContext);
}

/** Whether GitHub may have pull requests, or changes to them, that Pullwire has not been able to read. */
export function isBehind(health: Health | undefined): boolean {
  const { installations = [], unavailable } = health ?? {};
  if (unavailable) return true;

  return installations.some(({ failedSweep, failedLists, unread }) => failedSweep || failedLists.length + unread > 0);
}
