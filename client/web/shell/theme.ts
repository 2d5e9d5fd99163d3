const KEY = "pullwire-theme";
const { dataset } = document.documentElement;

export function restoreTheme(): void {
  dataset.theme = localStorage.getItem(KEY) ?? "system";
}

/** Switching back to the system's own scheme follows the system again. */
export function toggleTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";

  dataset.theme = dataset.theme === opposite ? "system" : opposite;
  localStorage.setItem(KEY, dataset.theme);
}
