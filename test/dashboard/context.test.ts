import { describe, expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { onGitHub } from "../support/in-process/github-world.ts";
import { createWorld } from "../support/in-process/world.ts";
import { button, PHONE, pressRepeatedly, recordActions } from "./support.ts";

const openDashboard = shareBrowser();

describe.skipIf(noBrowser)("what agents are told", () => {
  test("a lesson is filed once from a merged issue's page", async () => {
    const world = await createWorld();
    await world.file();
    await world.run();
    const { page, problems, violations } = await openDashboard(await world.serve(), "/issues/1", PHONE);
    const sent = recordActions(page);
    await button(page, "Remember a lesson…").tap();
    await page.getByLabel("The lesson").fill("Prices are kept in cents.");
    expect(await violations()).toEqual([]);
    await pressRepeatedly(button(page, "File the lesson"), [200], "finger");
    await page.getByText("An issue is filed to add it.").waitFor();

    await eventually(async () => expect((await world.show(2)).body).toContain("Prices are kept in cents."));
    expect(sent).toEqual(["/api/issues/1/comments /remember Prices are kept in cents."]);
    expect(problems).toEqual([]);
  });

  test("an outsider's comments are included by a button, which then goes", async () => {
    const { github, world, file } = await onGitHub({ settings: { plan_approval: "manual" } });
    await file();
    await github.outsider.comment(1, "It fails only on Tuesdays.");
    await world.run();
    const { page, problems } = await openDashboard(await world.serve(), "/issues/1");
    await button(page, "Include @outsider").click();
    await button(page, "Include @outsider").waitFor({ state: "detached" });

    await page.getByLabel("Say what should change").fill("Plan it again with that.");
    await button(page, "Send reply").click();
    await eventually(() => expect(world.prompt("plan")).toContain("Tuesdays"));
    expect(problems).toEqual([]);
  });
});
