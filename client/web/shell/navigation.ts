import { useEffect } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { IconName } from "../ui/icon.tsx";

/** In the order of their keys, from 0. `/health` is the Worker's own route for machines. */
export const VIEWS: { path: string; label: string; icon: IconName }[] = [
  { path: "/inbox", label: "Needs you", icon: "person" },
  { path: "/", label: "Board", icon: "board" },
  { path: "/queue", label: "Queue", icon: "queue" },
  { path: "/activity", label: "Activity", icon: "activity" },
  { path: "/agents", label: "Agents", icon: "agent" },
  { path: "/status", label: "Health", icon: "health" },
  { path: "/jobs", label: "Jobs", icon: "play" },
];

function moveFocus(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  const current = rows.findIndex((row) => row.matches(":focus"));

  rows[current === -1 ? 0 : current + step]?.focus();
}

function isBusy({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const typing = target instanceof Element && target.closest("input, textarea, select, dialog") !== null;

  return typing || ctrlKey || metaKey || altKey;
}

export function useKeys(): void {
  const { route } = useLocation();

  useEffect(() => {
    const actions = new Map<string, () => void>([
      ["j", () => moveFocus(1)],
      ["k", () => moveFocus(-1)],
      ["/", () => document.querySelector<HTMLElement>("input[type=search]")?.focus()],
      ["Escape", () => document.querySelector<HTMLElement>(".crumb")?.click()],
      ...VIEWS.map(({ path }, position): [string, () => void] => [String(position), () => route(path)]),
    ]);

    const onKey = (event: KeyboardEvent): void => {
      const action = actions.get(event.key);
      if (!action || isBusy(event)) return;

      event.preventDefault();
      action();
    };

    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [route]);
}
