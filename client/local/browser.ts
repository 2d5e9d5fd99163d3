/** Hands a URL to this machine's browser. Says whether there was one to take it. */
export async function openInBrowser(url: string): Promise<boolean> {
  if (!hasBrowser()) return false;

  const { default: open } = await import("open");
  return open(url).then(
    () => true,
    () => false,
  );
}

/** Prints a link, and opens it where there is a browser. */
export async function showLink(link: string, purpose: string, tell = console.error): Promise<void> {
  tell(`${purpose}:\n  ${link}`);
  await openInBrowser(link);
}

function hasBrowser(): boolean {
  const { BROWSER, CI, DISPLAY, SSH_CONNECTION, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  if (BROWSER) return BROWSER !== "none";
  if (CI || SSH_CONNECTION) return false;

  return process.platform !== "linux" || Boolean(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
}
