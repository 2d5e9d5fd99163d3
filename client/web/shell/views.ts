import type { IconName } from "../ui/icon.tsx";

/** In the order of their keys, 1 to 4. `/health` is the Worker's own route for machines. */
export const VIEWS: { path: string; label: string; icon: IconName }[] = [
  { path: "/", label: "Board", icon: "board" },
  { path: "/activity", label: "Activity", icon: "activity" },
  { path: "/agents", label: "Agents", icon: "agent" },
  { path: "/status", label: "Health", icon: "health" },
];
