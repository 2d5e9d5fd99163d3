import { expect, test } from "vitest";
import { pathsForPeople } from "./paths-for-people.ts";

test.for([
  [["src/auth/**"], "src/auth/deep/login.ts", true],
  [["src/auth/**"], "src/auth/.env", true],
  [["src/auth/**"], "SRC/Auth/login.ts", true],
  [["src/auth/**"], "src/auth/line\nbreak.ts", true],
  [["src/auth/**"], "src/authors.ts", false],
  [["src/auth/**"], "lib/src/auth/login.ts", false],
  [["/src/auth/"], "src/auth/login.ts", true],
  [["./src/auth"], "src/auth/login.ts", true],
  [["*.sql"], "db/2027/add.sql", true],
  [["/*.sql"], "db/add.sql", false],
  [["migrations/"], "api/migrations/1.py", true],
  [["src/{auth,billing}/**"], "src/billing/card.ts", true],
  [["app/(auth)/[id]/**"], "app/(auth)/[id]/page.tsx", true],
  [["src/**", "!**/*.test.ts"], "src/a.test.ts", false],
  [["src/**", "!**/*.test.ts"], "README.md", false],
  [["!docs/**"], "src/a.ts", true],
  [["**"], ".github/workflows/ci.yml", true],
  [[], "src/a.ts", false],
])("%j and %j: %s", ([globs, path, matches]) => {
  expect(pathsForPeople([path], globs)).toEqual(matches ? [path] : []);
});
