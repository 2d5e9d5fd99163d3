import { expect, test } from "vitest";
import { restList } from "./paging.ts";

/** A list with one item on each of its pages. `waves` gives the pages that were asked for before each answer came. */
function listOf(length) {
  const waves = [[]];
  const link = (page, relation) => `<https://api.github.com/items?page=${page}>; rel="${relation}"`;

  const read = async (paging) => {
    const page = Number(paging.page ?? 1);
    waves.at(-1).push(page);
    await Promise.resolve();
    if (waves.at(-1).length > 0) waves.push([]);

    return {
      data: [page],
      headers: page < length ? { link: `${link(page + 1, "next")}, ${link(length, "last")}` } : {},
    };
  };

  return { read, waves: () => waves.slice(0, -1) };
}

test.for([
  [3, { maxPages: 3 }, [[1], [2], [3]], false],
  [4, { maxPages: 3 }, [[1], [2], [3]], true],
  [4, { maxPages: 9, isEnough: (found) => found.includes(2) }, [[1], [2]], true],
  [1, { maxPages: 3, sideBySide: true }, [[1]], false],
  [3, { maxPages: 3, sideBySide: true }, [[1], [2, 3]], false],
  [4, { maxPages: 3, sideBySide: true }, [[1], [2, 3]], true],
])("a list of %d pages with %j is read as %j", async ([length, limits, waves, truncated]) => {
  const list = listOf(length);

  expect(await restList(list.read, limits)).toEqual({ items: waves.flat(), truncated });
  expect(list.waves()).toEqual(waves);
});
