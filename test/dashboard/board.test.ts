import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { OPTIONS, Raw, type Script } from "../support/scripted-agent.ts";
import { sparePort } from "../support/spare-port.ts";
import { createWorld, eventually } from "../support/world.ts";
import { banner, button, card, column } from "./support.ts";

const openDashboard = shareBrowser();
const DISCOVERY = { opportunities: ["Download", "Email"], needs_human_choice: true };
const ASKS: Script = { triage: { clarity_score: 2 }, discover: DISCOVERY };

async function tabTo(page: Page, target: Locator) {
  await target.waitFor();
  for (let presses = 0; presses < 30; presses++) {
    if (await target.evaluate((element) => element.matches(":focus-visible"))) return;
    await page.keyboard.press("Tab");
  }
  expect.fail(`Tab never reached ${target}`);
}

describe.skipIf(noBrowser)("the board and the inbox", () => {
  test("an issue is filed, its question is answered by a click, and it merges with no reload", async () => {
    let finishDiscovery = () => {};
    const discovery = new Promise<object>((resolve) => {
      finishDiscovery = () => resolve(DISCOVERY);
    });
    const world = await createWorld({ script: { ...ASKS, discover: () => discovery } });
    const { page, problems, violations } = await openDashboard(await world.serve());
    let loads = 0;
    page.on("load", () => loads++);

    await button(page, "File an issue").click();
    await page.getByLabel("Title").fill("Let people get their data");
    await page.getByLabel("Description").fill("They keep asking.");
    await button(page, "File issue").click();
    await card(page, "Plan", "get their data").getByText("Discovery").waitFor();
    const columns = await page.getByRole("region").evaluateAll((all) => all.map((one) => one.ariaLabel));
    expect(columns).toEqual(["Triage", "Plan", "Implement", "Review", "Needs you", "Merged"]);

    finishDiscovery();
    await card(page, "Needs you", "get their data").getByText("Choose a direction").waitFor();
    // While the dialog is open, axe passes over the board behind it.
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    expect(await violations()).toEqual([]);
    await page.getByRole("link", { name: "Inbox 1" }).click();
    await page.getByRole("listitem").filter({ hasText: "Recommended" }).getByText("Scheduled email").waitFor();
    expect(await violations()).toEqual([]);
    await button(page, "Choose C: Public REST API").click();
    await page.getByText("Nothing needs you").waitFor();

    await page.getByRole("link", { name: "Board" }).click();
    await card(page, "Merged", "get their data").getByText("$0.80").waitFor();
    await page.getByText("Today $0.80 of $200.00").waitFor();
    const issue = await world.show();
    expect(issue.body).toBe("They keep asking.");
    expect(issue.comments.map(({ body }) => body)).toContain("/choose C");
    expect(world.prompt("implement")).toContain("Token-guarded endpoints.");
    expect({ loads, problems }).toEqual({ loads: 0, problems: [] });
  });

  test("the same can be done by keyboard alone, on a phone-sized screen", async () => {
    const world = await createWorld({ script: ASKS });
    const { page, problems } = await openDashboard(await world.serve(), "/", { viewport: { width: 375, height: 700 } });
    const overflow = () => page.locator("html").evaluate((html) => html.scrollWidth - html.clientWidth);
    await page.getByText("Nothing is under way").waitFor();

    await page.keyboard.press("c");
    await tabTo(page, page.getByLabel("Title"));
    await page.keyboard.type("Let people get their data\n");
    await card(page, "Needs you", "get their data").waitFor();
    // The card can show before the dialog has closed, and no shortcut works within a dialog.
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    expect(await overflow()).toBe(0);
    await page.keyboard.type("gi");
    await tabTo(page, button(page, "Choose B: Scheduled email report"));
    expect(await overflow()).toBe(0);
    await page.keyboard.press("Enter");
    await page.getByText("Nothing needs you").waitFor();
    await page.keyboard.type("gb");
    await card(page, "Merged", "get their data").waitFor();
    await page.keyboard.type("j\n");
    await page.waitForURL(/\/issues\/1\?/);

    expect((await world.show()).comments.map(({ body }) => body)).toContain("/choose B");
    expect(problems).toEqual([]);
  });

  test("a dropped connection is shown, keeps a draft, and catches up; a refused token says what to do", async () => {
    const world = await createWorld({ env: { HYDRAFLOW_DASHBOARD_TOKEN: "a-token-for-this-test" } });
    const port = await sparePort();
    const server = await world.serve(port);
    const { page } = await openDashboard(server);
    await button(page, "Pause all").click();
    await page.getByRole("status").getByText("All work is paused.").waitFor();
    await button(page, "Resume all").click();
    await page.getByText("All work is paused.").waitFor({ state: "detached" });

    await server.stop();
    await page.getByText("Reconnecting").waitFor();
    await button(page, "New issue").click();
    await page.getByLabel("Title").fill("Written in the gap");
    await button(page, "File issue").click();
    await page.getByRole("alert").getByText("cannot be reached").waitFor();
    await world.file("Merged in the gap");
    await world.run();

    const restarted = await world.serve(port);
    await page.getByText("Reconnecting").waitFor({ state: "detached" });
    await button(page, "File issue").click();
    await card(page, "Merged", "Merged in the gap").waitFor();
    await card(page, "Merged", "Written in the gap").waitFor();

    await page.context().clearCookies();
    await restarted.stop();
    await world.serve(port);
    await page.getByText("Open the link that hydraflow run printed").waitFor();
  });

  test("markup from issues and agents stays text, and loads nothing", async () => {
    const markup = '<img src="/missing.png" onerror="alert(1)"><script>alert(2)</script>';
    const links = "![chart](http://127.0.0.1:9/chart.png) [script](javascript:alert(3)) [inside](/api/board) **bold**";
    const options = OPTIONS.map((option) => ({ ...option, title: `${option.title} ${markup}`, approach: markup }));
    const world = await createWorld({ script: { ...ASKS, shape: { question: `Which? ${markup} ${links}`, options } } });
    await world.file(markup);
    const { page, problems } = await openDashboard(await world.serve());
    const main = page.getByRole("main");

    expect(await column(page, "Needs you").getByRole("link").textContent()).toBe(markup);
    expect(await main.locator("img, script").count()).toBe(0);
    await page.getByRole("link", { name: "Inbox" }).click();
    await main.locator("strong", { hasText: "bold" }).waitFor();
    expect(await main.textContent()).toContain(`Which? ${markup}`);
    expect(await main.locator("img, script").count()).toBe(0);
    const targets = await main.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    expect(targets).toEqual([expect.stringMatching(/^\/issues\/1\?/), "http://127.0.0.1:9/chart.png"]);

    await page.getByLabel("Or answer in your own words").fill(markup);
    await button(page, "Send reply").click();
    await eventually(() => expect(world.callsOf("shape")[1]?.prompt).toContain("alert(2)"));
    expect((await world.show()).comments.map(({ body }) => body)).toContain(markup);
    expect(problems).toEqual([]);
  });

  test("epics, parked, closed and failed issues each have a place, and a failure can be steered", async () => {
    const children = [
      { title: "Add the table", body: "Orders.", depends_on: [] },
      { title: "Use the table", body: "Orders.", depends_on: [0] },
    ];
    const verdicts: Record<string, object> = {
      "It crashes": { verdict: "park", questions: ["Which version?"] },
      "Done long ago": { verdict: "close" },
    };
    const script: Script = {
      triage: ({ issue }) => (issue.title === "Unpriced" ? new Raw("", 1) : verdicts[issue.title]),
      plan: ({ issue }) => {
        if (issue.title === "Store orders") return { outcome: "split", sub_issues: children };
        return issue.title === "Use the table" ? { outcome: "blocked", summary: "Which database?" } : {};
      },
    };
    const world = await createWorld({ script, settings: { max_issue_attempts: 1 } });
    for (const title of ["Store orders", "It crashes", "Done long ago"]) await world.file(title);
    await world.file("Unpriced", { labels: ["bug"] });
    await world.run();
    const { page, problems, violations } = await openDashboard(await world.serve());

    await card(page, "Epics", "Store orders").getByText("1 of 2 merged").waitFor();
    await card(page, "Parked", "It crashes").getByText("Waits for its author").waitFor();
    await card(page, "Closed", "Done long ago").waitFor();
    expect(await card(page, "Needs you", "Unpriced").textContent()).toMatch(/Failed.*cost unknown/);
    await page.getByText(/Today at least \$/).waitFor();
    expect(await violations()).toEqual([]);

    const titles = () => page.getByRole("heading", { level: 3 }).allTextContents();
    await page.getByRole("searchbox").fill("TABLE");
    await eventually(async () => expect(await titles()).toEqual(["Use the table", "Add the table"]));
    await page.getByLabel("Label").selectOption("bug");
    await page.getByText("No issue matches").waitFor();
    await page.getByRole("searchbox").clear();
    await eventually(async () => expect(await titles()).toEqual(["Unpriced"]));

    await page.getByRole("link", { name: "Inbox 3" }).click();
    const failure = page.getByRole("article").filter({ hasText: "Unpriced" });
    await failure.getByLabel("Guidance for the next attempt").fill("Start from the logs.");
    expect(await violations()).toEqual([]);
    script.triage = {};
    await button(failure, "Send guidance").click();
    await failure.getByText("Steered with “Start from the logs.”").waitFor();
    await eventually(() => expect(world.prompt("plan", 4)).toContain("Start from the logs."));
    expect(problems).toEqual([]);
  });

  test("a red base is one item and a banner, whose button lets the implementer try; a broken settings file is a banner too", async () => {
    const world = await createWorld({ settings: { check_command: "echo '<b>no light</b>'; test -e light" } });
    for (const title of ["First", "Second"]) await world.file(title);
    const { page, problems, violations } = await openDashboard(await world.serve());
    await banner(page, "The base fails its checks.").waitFor();
    await page.getByRole("link", { name: "Inbox 1" }).click();
    const item = page.getByRole("article").filter({ hasText: "First and 1 more" });
    await item.getByText("<b>no light</b>").waitFor();
    expect(await violations()).toEqual([]);

    world.script.implement = ({ write }) => write("light", "on\n");
    await button(item, "Let the implementer try").click();
    await page.getByText("Nothing needs you").waitFor();
    await banner(page, "The base fails its checks.").waitFor({ state: "detached" });

    world.configure({ max_workers: "many" });
    await page.getByRole("status").getByText("The last good settings stay in force.").waitFor();
    expect(problems).toEqual([]);
  });

  test("a long queue is counted in full and drawn in part, under a banner that says what holds it up", async () => {
    const world = await createWorld({ settings: { max_daily_cost_usd: 0.1 } });
    for (let number = 1; number <= 20; number++) await world.file(`Chore ${number}`);
    const { page } = await openDashboard(await world.serve());
    expect(await banner(page, "Paused by the budget.").innerText()).toMatch(
      /\$0\.10 is spent.*raise max_daily_cost_usd/,
    );
    await page.getByText("20 issues · 0 running").waitFor();

    expect(await column(page, "Triage").getByRole("article").count()).toBe(12);
    await column(page, "Triage").getByRole("button", { name: "more" }).click();
    expect(await page.getByRole("article").count()).toBe(20);
  });
});
