import { expect, test } from "vitest";
import { report } from "../../src/app/operations/report.ts";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { createWorld } from "../support/in-process/world.ts";
import { seed } from "../support/seed.ts";

const openDashboard = shareBrowser();

test.skipIf(noBrowser)("the report shows the command's figures for the period chosen, at any width", async () => {
  const world = await createWorld();
  const { page, problems, violations } = await openDashboard(await world.serve(), "/report");
  await page.getByText("Nothing to report").waitFor();

  await seed(await world.project(), { issues: 40, waiting: 2, queued: 0 });
  await page.getByLabel("Period").selectOption("90");
  const { since, gate, throughput } = await report(await world.project(), 90);
  // The last period's figures stay until the new ones have come.
  await page.getByText(`Issues that finished since ${since}`).waitFor();
  expect(page.url()).toContain("days=90");

  const routes = page.getByRole("table", { name: "What the gate decided" });
  const { issues, routed_back } = gate.routes.direct;
  const direct = await routes.getByRole("row", { name: "Planned directly" }).getByRole("cell").allTextContents();
  expect(direct.slice(0, 2)).toEqual([
    `${issues}`,
    expect.stringContaining(`${routed_back.count} of ${routed_back.of}`),
  ]);
  await page.getByText("too few to conclude anything").waitFor();

  await page.getByText("Show the numbers").press("Enter");
  const daily = await page.locator("details").getByRole("cell").allTextContents();
  expect(daily.map(Number)).toEqual(throughput.by_day.map(({ merged }: { merged: number }) => merged));

  await page.setViewportSize({ width: 375, height: 800 });
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
  expect(await violations()).toEqual([]);
  expect(problems).toEqual([]);
});

test.skipIf(noBrowser)("an open report refreshes, and a merge still counts when its issue is reopened", async () => {
  const world = await createWorld();
  const { page } = await openDashboard(await world.serve(), "/report");
  const merged = async () =>
    (await page.locator("details td").allTextContents()).reduce((sum, text) => sum + Number(text), 0);
  await page.getByText("Nothing to report").waitFor();

  await world.file();
  await eventually(async () => expect(await merged()).toBe(1));
  world.script.triage = ({ ended }) => ended.then(() => ({}));
  await world.reopen();
  await world.edit({ addLabels: ["hydraflow-find"], removeLabels: ["hydraflow-fixed"] });
  await eventually(() => expect(world.callsOf("triage")).toHaveLength(2));
  await page.reload();
  await page.getByText("Show the numbers").waitFor();
  expect(await merged()).toBe(1);
});
