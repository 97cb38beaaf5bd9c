import { describe, expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { createGitWorld } from "../support/in-process/world.ts";
import { seed } from "../support/seed.ts";
import { button, card } from "./support.ts";

const openDashboard = shareBrowser();

async function twoRepositories() {
  const repos = [
    { name: "shop", forge: { kind: "local" } },
    { name: "billing", forge: { kind: "local", path: "../billing" } },
  ];
  const world = await createGitWorld({ settings: { repos } });
  world.git("clone", "--quiet", ".", "../billing");
  return world;
}

describe.skipIf(noBrowser)("the board's filters", () => {
  test("counts are true or say that they are partial, and an issue that is named comes first", async () => {
    const world = await twoRepositories();
    const labelsOf = (number: number) => [number % 5 === 0 ? "bug" : "chore"];
    await seed(await world.project("billing"), { issues: 150, waiting: 0, queued: 5, labelsOf });
    const { page, problems } = await openDashboard(await world.serve());
    await page.getByText(/^First \d+ of 150 issues/).waitFor();

    await page.getByLabel("Label").selectOption("bug");
    await page.getByText(/^30 issues found/).waitFor();
    await page.getByLabel("Label").selectOption("chore");
    await page.getByText(/^First 50 of 120 issues found/).waitFor();
    await page.getByLabel("Label").selectOption("");

    const first = page.locator("[data-issue-link]").first();
    await page.getByRole("searchbox").fill("billing#140");
    await page.getByText(/^1 issue found/).waitFor();
    expect(await first.getAttribute("href")).toBe("/issues/140?repo=billing");
    await page.getByRole("searchbox").fill("#7");
    await page.getByText(/^11 issues found/).waitFor();
    expect(await first.getAttribute("href")).toBe("/issues/7?repo=billing");
    expect(problems).toEqual([]);
  });

  test("a new issue goes to the repository that the board is filtered to", async () => {
    const world = await twoRepositories();
    await world.pause();
    const { page } = await openDashboard(await world.serve());

    await page.getByLabel("Repository").selectOption("billing");
    await button(page, "New issue").click();
    await page.getByLabel("Title").fill("Send the invoices");
    await button(page, "File issue").click();
    await card(page, "Triage", "Send the invoices").waitFor();
    expect(await world.statuses()).toMatchObject([{ repo: "billing", title: "Send the invoices" }]);
  });
});
