import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";

const pages = globSync(["*.md", "docs/**/*.md", "skills/**/*.md"], { cwd: packageRoot });
const prose = (path) => readFileSync(path, "utf8").replace(/^```[\s\S]*?^```/gm, "");

/** As GitHub names a page's headings. */
function anchorsOf(path) {
  return [...prose(path).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function deadLinks(page, text) {
  const links = [...text.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);

  return links.filter((link) => {
    const [file, anchor] = link.split("#");
    const path = join(packageRoot, file ? join(dirname(page), file) : page);
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
}

test("the check finds a missing file or heading", () => {
  const text = "[a](gone.md), [b](limits.md#gone), [c](limits.md#counts), [d](#gone), [e](https://pi.dev)";
  expect(deadLinks("docs/cli.md", text)).toEqual(["gone.md", "limits.md#gone", "#gone"]);
});

test.for(pages)("%s has no dead link", (page) => {
  expect(deadLinks(page, prose(join(packageRoot, page)))).toEqual([]);
});

test("the README leads to every page of the manual", () => {
  const readme = prose(join(packageRoot, "README.md"));
  expect(pages.filter((page) => page.startsWith("docs/") && !readme.includes(`](${page})`))).toEqual([]);
});
