import { readFile } from "node:fs/promises";
import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { fileIssues } from "../../src/app/operations/issues.ts";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { createWorld } from "../support/in-process/world.ts";
import { button, PHONE, pressRepeatedly } from "./support.ts";

const openDashboard = shareBrowser();
const file = (name: string, content: string | Buffer) => ({ name, mimeType: "", buffer: Buffer.from(content) });

/** Pastes or drops a file of that name. */
function give(target: Locator, how: "paste" | "drop", name: string) {
  return target.evaluate(
    (element, [how, name]) => {
      const data = new DataTransfer();
      data.items.add(new File(["given"], name));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init));
    },
    [how, name],
  );
}

describe.skipIf(noBrowser)("attachments", () => {
  test("picked, pasted and dropped files outlast a reload, are filed once, and show on the issue", async () => {
    const world = await createWorld();
    await world.pause();
    const { page, problems, violations } = await openDashboard(await world.serve(), "/", PHONE);
    const screenshot = await page.screenshot();
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>';
    await button(page, "New issue").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Title").fill("The menu overlaps");
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(dialog, "Attach files").click()]);
    await chooser.setFiles([
      file("menu.png", screenshot),
      file("значок.svg", svg),
      file("core", Buffer.alloc(1e7 + 1)),
    ]);
    const refusal = dialog.getByText("core was not added: it has 10.1 MB, and the limit is 10 MB.");
    await refusal.waitFor();
    await give(dialog.getByLabel("Description"), "paste", "pasted.txt");
    // A file is listed at once, but the refusal goes only when it has been stored, as a reload needs.
    await refusal.waitFor({ state: "detached" });
    await give(dialog.getByLabel("Description"), "drop", "wrong.txt");
    await button(dialog, "Remove wrong.txt").click();
    expect(await violations()).toEqual([]);

    await page.reload();
    await button(page, "New issue").click();
    await pressRepeatedly(button(dialog, "File issue"), [250], "finger");
    await dialog.waitFor({ state: "hidden" });
    expect(await world.statuses()).toHaveLength(1);
    expect((await world.show()).attachments.map(({ name }) => name)).toEqual(["menu.png", "значок.svg", "pasted.txt"]);

    await page.goto(new URL("/issues/1", page.url()).href);
    const image = page.getByRole("list", { name: "Attachments" }).locator("img");
    await eventually(async () => expect(await image.evaluate((one) => one.naturalWidth)).toBe(375));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("значок.svg").click()]);
    expect([download.suggestedFilename(), await readFile(await download.path(), "utf8")]).toEqual(["значок.svg", svg]);
    expect(problems).toEqual([]);
  });

  test("an issue's page says what blocks it, what its labels set, and which file agents did not get", async () => {
    const world = await createWorld({ settings: { by_label: { hard: { max_issue_cost_usd: 60 } } } });
    await world.file("The blocker", { labels: ["hydraflow-hitl"] });
    const attachments = [{ name: "core", bytes: new Uint8Array(), unloadedSize: 4e7 }];
    const crash = { title: "Crash", body: "Blocked by #3, #1", labels: ["hard"], attachments };
    await fileIssues(await world.project(), [crash]);
    await world.file("Merges by itself");
    await world.run();
    const { page } = await openDashboard(await world.serve(), "/issues/2");
    const fact = (name: string) => page.locator("section", { has: page.getByRole("heading", { name }) });

    await fact("Blocked by").getByRole("link", { name: "#1 The blocker" }).waitFor();
    expect(await fact("Blocked by").getByRole("link").count()).toBe(1);
    expect(await fact("Settings by label").innerText()).toContain("hard");
    expect(await fact("Not given to agents").innerText()).toMatch(/core: .*10 MB/);
    expect(await page.getByRole("link", { name: "core" }).count()).toBe(0);
  });

  test("a file holds back Approve as text does, and can be sent with no words", async () => {
    const world = await createWorld({ settings: { merge: "manual", check_command: "true" } });
    await world.file();
    await world.run();
    const { page } = await openDashboard(await world.serve(), "/issues/1");
    await give(page.getByLabel("Say what should change"), "drop", "wanted.txt");
    await page.getByText("The other buttons wait until you send or delete your files.").waitFor();
    expect(await button(page, "Approve").isEnabled()).toBe(false);
    await button(page, "Send guidance").click();

    await page.getByRole("link", { name: "wanted.txt" }).waitFor();
    await button(page, "Remove wanted.txt").waitFor({ state: "detached" });
    expect((await world.show()).comments).toContainEqual(
      expect.objectContaining({
        body: "/steer Attached: `wanted.txt`",
        attachments: [{ name: "wanted.txt", size: 5 }],
      }),
    );
  });
});
