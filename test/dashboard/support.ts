import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { eventually } from "../support/eventually.ts";

export const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const column = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
/** On the board. */
export const card = (page: Page, lane: string, title: string) =>
  column(page, lane).getByRole("article").filter({ hasText: title });
/** In the inbox. */
export const request = (page: Page, title: string) =>
  page.getByRole("article").filter({ has: page.getByRole("heading", { name: title }) });
export const banner = (page: Page, text: string) => page.locator(".banner", { hasText: text });

/**
 * Presses the middle of the target, and then the same spot on the screen after each gap, whatever is there by then.
 * Playwright's own `click` would look for the target again, and wait until it is ready.
 */
export async function pressRepeatedly(target: Locator, gapsMs: number[], by: "mouse" | "finger" = "mouse") {
  const { x, y } = await eventually(async () => {
    await target.scrollIntoViewIfNeeded();
    // Read both at once: a button that has just moved takes no press.
    const middle = await target.evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.matches(":disabled, [aria-disabled=true]") ? null : { x: x + width / 2, y: y + height / 2 };
    });
    return middle ?? expect.fail(`${target} is not ready`);
  });
  const press = () => (by === "mouse" ? target.page().mouse.click(x, y) : target.page().touchscreen.tap(x, y));
  // The presses do not wait for each other, so that a busy browser does not stretch the gaps.
  const presses = [press()];
  for (const gap of gapsMs) {
    await sleep(gap);
    presses.push(press());
  }
  await Promise.all(presses);
}

/** The path and body of each action that the page sends from now on. */
export function recordActions(page: Page) {
  const sent: string[] = [];
  page.on("request", (one) => {
    if (one.method() === "POST") sent.push(`${new URL(one.url()).pathname} ${one.postDataJSON().body ?? ""}`.trim());
  });
  return sent;
}
