/** Aborted by the first Ctrl-C, hang-up or SIGTERM, so that a command can tidy up. A second ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => controller.abort());
  return controller.signal;
}
