/** The paths of client/web's router, other than `/`. Each is the same file, and holds no data. */
export const PAGE_PATHS = [
  "/activity",
  "/agents",
  "/status",
  "/pull/:owner/:name/:number",
  "/review/:id",
  "/confirm/:id",
];
