import AxeBuilder from "@axe-core/playwright";
import type { Page } from "playwright-core";
import { expect } from "vitest";

/** No fault of accessibility, and nothing that runs off the side. */
export async function expectUsable(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`);
  const overflow = await page.locator(".page-body").evaluate((body) => body.scrollWidth - body.clientWidth);

  expect({ found, overflow }).toEqual({ found: [], overflow: 0 });
}
