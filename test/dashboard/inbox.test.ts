import { describe, expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { noteRedTip, withHeldTrain } from "../support/held-train.ts";
import { createGitWorld, createWorld } from "../support/in-process/world.ts";
import { Raw } from "../support/scripted-agent.ts";
import { button, card, PHONE, pressRepeatedly, recordActions, request } from "./support.ts";

const openDashboard = shareBrowser();
const MANUAL = { merge: "manual", check_command: "test -f README.md" };

describe.skipIf(noBrowser)("the inbox", () => {
  test("a card shows what a merge would do, with a partial cost as such, and the diff is one tap away", async () => {
    const unpriced = { verdict: "approve", summary: "The rounding is right." };
    const world = await createGitWorld({
      settings: MANUAL,
      script: {
        implement: ({ write }) => {
          write("README.md", "# Store\n");
          write("src/prices.txt", "one\ntwo\nthree\n");
          return { summary: "Rounds **each** price." };
        },
        review: new Raw(JSON.stringify({ answer: unpriced })),
      },
    });
    await world.file("Round the prices");
    const { page, problems, violations } = await openDashboard(await world.serve(), "/inbox", PHONE);
    const item = request(page, "Round the prices");

    await item.getByText("Rounds each price.").waitFor();
    const lines = await item.locator("dl > div").allInnerTexts();
    expect(lines.map((line) => line.replace(/\s+/g, " "))).toEqual([
      "Files 2 files, +4 −1 src/prices.txt +3 −0 README.md +1 −1",
      "Check Passed: test -f README.md",
      "Proof No test was added or altered.",
      "Proof Old tests are untouched.",
      "Review Approved: The rounding is right.",
      "Cost at least $0.30, in 4 agent runs",
    ]);
    await page.getByText("Today at least $0.30").waitFor();
    expect(await violations()).toEqual([]);

    await button(item, "Show the diff").tap();
    await page.getByRole("dialog").getByText("+three").waitFor();
    expect(await violations()).toEqual([]);
    expect(await page.locator("html").evaluate((html) => html.scrollWidth)).toBe(375);
    expect(problems).toEqual([]);
  });

  test("a train is followed to its merge, and a double tap reverts once, from the issue or from a red base's item", async () => {
    const { world, release } = await withHeldTrain();
    const { page, problems, violations } = await openDashboard(await world.serve(), "/", PHONE);
    const sent = recordActions(page);
    await page.getByText("3rd in line").waitFor();
    const rider = card(page, "Review", "Being checked with").first();
    await rider.waitFor();
    await page.getByText("3 issues · 2 running").waitFor();
    await rider.getByRole("link").tap();
    await page.locator(".train").getByText("Checking").waitFor();
    release();

    const number = Number(/issues\/(\d+)/.exec(page.url())?.[1]);
    // Each of these moves the buttons, which then take no tap for a moment.
    await page.locator(".train").waitFor({ state: "detached" });
    await page.getByText(/^Took /).waitFor();
    await button(page, `Revert #${number}…`).tap();
    await page.getByLabel("Why (optional)").fill("It <b>broke</b> the shop.");
    await pressRepeatedly(button(page, "Revert this change"), [30, 200], "finger");
    await page.getByText("It <b>broke</b> the shop.").first().waitFor();
    await page.getByText("Being reverted").waitFor();

    const other = (number % 3) + 1;
    await eventually(async () => expect(await world.stage(other)).toBe("merged"));
    await noteRedTip(
      await world.project(),
      [number, other].map((one) => ({ number: one, title: "A merge" })),
    );
    await page.getByRole("link", { name: "See the inbox" }).tap();
    await button(page, `Revert #${other}…`).tap();
    expect(await button(page, `Revert #${number}…`).isEnabled()).toBe(false);
    expect(await violations()).toEqual([]);
    expect(await page.locator("html").evaluate((html) => html.scrollWidth)).toBe(375);
    await button(page, "Revert this change").tap();
    await page.getByText(`The revert of #${other} has begun.`).waitFor();
    expect(sent).toEqual([
      `/api/issues/${number}/comments /revert It <b>broke</b> the shop.`,
      `/api/issues/${other}/comments /revert`,
    ]);
    expect(problems).toEqual([]);
  });

  test("a tab in the background has the count in its title, and notifies of what is new", async () => {
    const world = await createWorld({ settings: MANUAL });
    await world.file("Seen before");
    await world.run();
    const { page } = await openDashboard(await world.serve());
    // A headless browser has no background, and shows no notification.
    await page.addInitScript(`
      Object.defineProperty(document, "hidden", { value: true });
      window.raised = [];
      window.Notification = class extends EventTarget {
        static permission = "default";
        static requestPermission = async () => (Notification.permission = "granted");
        constructor(title, { body }) { super(); raised.push([title, body]); }
      };`);
    await page.goto(new URL("/inbox", page.url()).href);
    await button(page, "Notify me when this tab is in the background").click();
    await eventually(async () => expect(await page.title()).toBe("(1) HydraFlow"));

    await world.file("New tonight");
    await eventually(async () => expect(await page.title()).toBe("(2) HydraFlow"));
    expect(await page.evaluate("raised")).toEqual([["Approve the merge", expect.stringMatching(/#2 New tonight$/)]]);
    for (const number of [1, 2]) await world.close(number);
    await eventually(async () => expect(await page.title()).toBe("HydraFlow"));
  });
});
