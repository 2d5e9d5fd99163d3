/** Hands a URL to this machine's browser. Says whether there was one to take it. */
export async function openInBrowser(url: string): Promise<boolean> {
  if (!hasBrowser()) return false;

  const { default: open } = await import("open");
  return open(url).then(
    () => true,
    () => false,
  );
}

function hasBrowser(): boolean {
  const { BROWSER, CI, DISPLAY, SSH_CONNECTION, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  if (BROWSER) return BROWSER !== "none";
  if (CI || SSH_CONNECTION) return false;

  return process.platform !== "linux" || Boolean(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
}
