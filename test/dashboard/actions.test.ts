import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { UserError } from "../../src/domain/errors.ts";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { createWorld, type WorldOptions } from "../support/in-process/world.ts";
import { Raw } from "../support/scripted-agent.ts";
import { banner, button, card, PHONE, pressRepeatedly, recordActions, request } from "./support.ts";

const openDashboard = shareBrowser();
const MANUAL = { merge: "manual", check_command: "true" };
const PLAN_FAILS: WorldOptions = { settings: { max_issue_attempts: 1 }, script: { plan: () => new Raw("", 1) } };

/** A world in which these issues have gone as far as they can. */
async function waitingWith(titles: string[], options: WorldOptions = { settings: MANUAL }) {
  const world = await createWorld(options);
  for (const title of titles) await world.file(title);
  await world.run();
  return world;
}

/** The page gets no events, as one whose machine has slept. */
async function goStale(page: Page) {
  await page.route("**/api/events", () => {});
  await page.reload();
}

/** The next action reaches the server, and its response does not come back. */
async function loseNextResponse(page: Page) {
  const origin = new URL(page.url()).origin;
  let lost = false;
  await page.route("**/api/issues**", async (route) => {
    if (lost || route.request().method() !== "POST") return route.fallback();
    lost = true;
    await route.fetch({ headers: { ...route.request().headers(), origin } });
    await route.abort();
  });
}

describe.skipIf(noBrowser)("an action", () => {
  test("a double tap on Approve merges one issue, and its card keeps its place", async () => {
    const world = await waitingWith(["First", "Second", "Third", "Fourth"]);
    const { page, problems } = await openDashboard(await world.serve(), "/inbox", PHONE);
    const sent = recordActions(page);
    const places = () => page.getByRole("article").evaluateAll((all) => all.map((one) => one.offsetTop));
    await request(page, "Fourth").waitFor();
    const before = await places();

    for (const [title, gapMs] of [
      ["First", 250],
      ["Second", 500],
      ["Third", 800],
    ] as const) {
      await pressRepeatedly(button(request(page, title), "Approve"), [gapMs], "finger");
      await request(page, title).getByText("Approved. Now: Merged.").waitFor();
    }

    expect(sent).toEqual([1, 2, 3].map((number) => `/api/issues/${number}/comments /approve`));
    expect((await world.status(4)).waiting.for).toBe("merge_approval");
    expect(await places()).toEqual(before);
    await button(page, "Clear finished").click();
    expect(await page.getByRole("article").count()).toBe(1);
    expect(problems).toEqual([]);
  });

  test("a double click on Pause, Pause all, Redo or File issue acts once", async () => {
    const world = await createWorld({ script: { implement: ({ ended }) => ended.then(() => ({})) } });
    await world.file();
    const { page, problems } = await openDashboard(await world.serve(), "/issues/1");
    const sent = recordActions(page);
    await page.getByText("Implementing").waitFor();

    await pressRepeatedly(button(page, "Redo"), [120, 400]);
    await page.getByText("Sent back to plan.").waitFor();
    await eventually(() => expect(world.callsOf("implement")).toHaveLength(2));
    await pressRepeatedly(button(page, "Pause"), [120, 400]);
    await button(page, "Resume").waitFor();
    await pressRepeatedly(button(page, "Pause all"), [120, 400]);
    await banner(page, "All work is paused.").waitFor();
    await button(page, "New issue").click();
    await page.getByLabel("Title").fill("Filed once");
    await pressRepeatedly(button(page, "File issue"), [120, 400]);
    await card(page, "Triage", "Filed once").waitFor();

    expect(sent).toEqual([
      "/api/issues/1/comments /redo plan",
      "/api/issues/1/comments /pause",
      "/api/pause",
      "/api/issues",
    ]);
    expect((await world.statuses()).map(({ waiting }) => waiting.for)).toEqual(["paused", "global_pause"]);
    expect(problems).toEqual([]);
  });

  test("succeeds only once the pipeline has taken it, and a reload goes on following it", async () => {
    let reading = Promise.resolve();
    let letRead = () => {};
    const world = await waitingWith(["First"], {
      settings: MANUAL,
      forge: (real) => ({
        readIssue: (number) => reading.then(() => real.readIssue(number)),
        createComment(number, body) {
          if (body === "/approve")
            reading = new Promise((resolve) => {
              letRead = resolve;
            });
          return real.createComment(number, body);
        },
      }),
    });
    const { page } = await openDashboard(await world.serve(), "/inbox");

    await button(page, "Approve").click();
    await page.getByText("Posted. Waiting for the pipeline to take it").waitFor();
    await page.reload();
    await page.getByText("Posted. Waiting for the pipeline to take it").waitFor();
    expect(await button(page, "Approve").isEnabled()).toBe(false);
    letRead();
    await page.getByText("Approved. Now: Merged.").waitFor();
  });

  test("Redo offers only the stages that were reached, and a refusal by the pipeline shows on the card", async () => {
    const world = await waitingWith(["Broken"], {
      ...PLAN_FAILS,
      forge: (real) => ({
        async createComment(number, body) {
          // Both at once, or the pipeline could follow the first before the second is there.
          const bodies = body === "/redo triage" ? [body, "/abort"] : [body];
          const [id] = await Promise.all(bodies.map((one) => real.createComment(number, one)));
          return id;
        },
      }),
    });
    const { page } = await openDashboard(await world.serve(), "/inbox");
    const [failed, aborted] = ["Failed", "Aborted"].map((badge) =>
      request(page, "Broken").filter({ has: page.getByText(badge, { exact: true }) }),
    );
    await failed.getByLabel("Stage to redo").selectOption("Triage");
    expect(await failed.getByRole("option").allTextContents()).toEqual(["Triage", "Plan"]);

    await button(failed, "Redo").click();
    await failed.getByRole("alert").getByText("Refused. /redo was not followed, since a later comment").waitFor();
    await aborted.waitFor();
    expect(await aborted.getByRole("option").allTextContents()).toEqual(["Triage", "Plan"]);
    expect(await page.getByText("Sent back to").count()).toBe(0);
  });

  test("from a stale tab, it is refused in plain words and approves nothing newer", async () => {
    const world = await waitingWith(["First"]);
    const { page } = await openDashboard(await world.serve(), "/inbox");
    await goStale(page);
    await button(page, "Approve").waitFor();
    await world.comment("/steer Use tabs.");
    await eventually(() => expect(world.callsOf("review")).toHaveLength(2));
    await eventually(async () => expect((await world.status()).waiting?.for).toBe("merge_approval"));

    await button(page, "Approve").click();
    await page.getByRole("alert").getByText("Refused. That request is no longer open").waitFor();
    await page.getByRole("article").nth(1).waitFor();
    expect((await world.show()).comments.map(({ body }) => body)).not.toContain("/approve");
  });

  test("whose response is lost says so, and pressing again does not do it twice", async () => {
    const world = await createWorld();
    const { page } = await openDashboard(await world.serve());
    await loseNextResponse(page);
    await page.route("**/api/responses/*", (route) => route.abort());
    await button(page, "New issue").click();
    await page.getByLabel("Title").fill("Filed once");
    await button(page, "File issue").click();
    await page.getByRole("alert").getByText("Pressing again will not do it twice.").waitFor();
    expect(await world.statuses()).toHaveLength(1);

    await button(page, "File issue").click();
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    expect(await world.statuses()).toHaveLength(1);
  });

  test("whose response is lost is looked up, and its outcome is not shown under the next request", async () => {
    const world = await waitingWith(["First"], { settings: { ...MANUAL, plan_approval: "manual" } });
    const { page } = await openDashboard(await world.serve(), "/issues/1");
    const sent = recordActions(page);
    await loseNextResponse(page);
    await page.getByRole("textbox").fill("Use tabs.");
    await button(page, "Send reply").click();
    await eventually(async () => expect(await page.getByRole("textbox").inputValue()).toBe(""));
    await eventually(() => expect(world.callsOf("plan")).toHaveLength(2));

    await button(page, "Approve").click();
    await page.getByRole("article").getByText("Approve the merge").waitFor();
    await button(page, "Approve").click({ trial: true });
    expect(await page.getByRole("article").getByRole("status").innerText()).toBe("");
    expect(sent).toEqual(["/api/issues/1/comments Use tabs.", "/api/issues/1/comments /approve"]);
  });

  test("that the forge may have taken before it failed is not called refused", async () => {
    const world = await createWorld({
      forge: (real) => ({
        createIssues: (issues) =>
          real.createIssues(issues).then(() => Promise.reject(new UserError("It answered 502."))),
      }),
    });
    const { page } = await openDashboard(await world.serve());
    await button(page, "New issue").click();
    await page.getByLabel("Title").fill("Perhaps filed");
    await button(page, "File issue").click();
    expect(await page.getByRole("alert").innerText()).toMatch(
      /^\s*It answered 502\. It may have been done all the same/,
    );
  });

  test("that the pipeline does not read frees the buttons, and Abort then takes it back", async () => {
    const unread = new Set(["/approve"]);
    const world = await waitingWith(["First"], {
      settings: MANUAL,
      forge: (real) => ({
        async readIssue(number) {
          const issue = await real.readIssue(number);
          if (issue.comments.some(({ body }) => body === "/abort")) unread.clear();
          return { ...issue, comments: issue.comments.filter(({ body }) => !unread.has(body)) };
        },
      }),
    });
    const { page } = await openDashboard(await world.serve());
    await page.clock.install();
    await page.goto(new URL("/issues/1", page.url()).href);
    await button(page, "Approve").click();
    await page.getByText("Waiting for the pipeline to take it").waitFor();

    await page.clock.fastForward(20_000);
    await page.getByText("Posted, but the pipeline has yet to read it.").waitFor();
    await button(page, "Abort…").click();
    await button(page, "Abort this issue").click();
    await eventually(async () => expect((await world.status()).waiting?.for).toBe("abort"));
    expect(world.files()).toEqual(["README.md"]);
  });

  test("is not taken from a tap that was aimed before a banner moved the button, or before a dialog closed", async () => {
    const world = await waitingWith(["First"]);
    const { page } = await openDashboard(await world.serve(), "/inbox", PHONE);
    const sent = recordActions(page);

    await button(page, "Show the diff").tap();
    await button(page, "Close").waitFor();
    await pressRepeatedly(button(page, "Close"), [300], "finger");
    expect(await page.getByRole("dialog").count()).toBe(0);

    // Within the page, so that the press comes 300 ms after the move however busy the machine is.
    await button(page, "Approve").evaluate((approve) => {
      const watcher = new MutationObserver(() => {
        if (!document.querySelector(".banner")) return;
        watcher.disconnect();
        // The button moves only when the next frame is drawn.
        requestAnimationFrame(() => setTimeout(() => approve.click(), 300));
      });
      watcher.observe(document.body, { childList: true, subtree: true });
    });
    await world.pause();
    await button(page, "Resume all").tap();
    await banner(page, "All work is paused.").waitFor({ state: "detached" });
    expect(sent).toEqual(["/api/resume"]);
  });
});

describe.skipIf(noBrowser)("typed text", () => {
  test("holds back Approve, Choose and Resume, and goes with its own button", async () => {
    const world = await waitingWith(["Ready", "Vague", "Broken"], {
      settings: { ...MANUAL, max_issue_attempts: 1 },
      script: {
        triage: ({ issue }) => ({ clarity_score: issue.title === "Vague" ? 2 : 9 }),
        discover: { opportunities: ["Download", "Email"], needs_human_choice: true },
        plan: ({ issue, nth }) => (issue.title === "Broken" && nth === 0 ? new Raw("", 1) : {}),
      },
    });
    const { page } = await openDashboard(await world.serve(), "/inbox");
    const sent = recordActions(page);

    for (const [title, held, sender] of [
      ["Ready", "Approve", "Send guidance"],
      ["Vague", "Choose A: CSV download", "Send reply"],
      ["Broken", "Resume", "Send guidance"],
    ]) {
      const item = request(page, title).first();
      await item.getByRole("textbox").fill("do not merge yet");
      await button(item, held).click({ force: true });
      await item.getByText("The other buttons wait until you send or delete your text.").waitFor();
      await button(item, sender).click();
      await item.getByText("“do not merge yet”.").waitFor();
      expect(await item.getByRole("textbox").inputValue()).toBe("");
    }

    expect(sent).toEqual([
      "/api/issues/1/comments /steer do not merge yet",
      "/api/issues/2/comments do not merge yet",
      "/api/issues/3/comments /steer do not merge yet",
    ]);
    await eventually(() => expect(world.prompt("implement")).toContain("do not merge yet"));
    expect(world.files()).toEqual(["README.md"]);
  });

  test("outlasts a growing list, the issue moving on, another page and a reload, and fires no shortcut", async () => {
    const world = await waitingWith(["First"]);
    const { page, problems } = await openDashboard(await world.serve(), "/inbox");
    const box = request(page, "First").getByRole("textbox");
    await box.click();
    await page.keyboard.type("Wait, ");

    await world.file("Second");
    await request(page, "Second").waitFor();
    await page.keyboard.type("check ");
    await world.comment("/approve");
    await request(page, "First").getByText("No longer open. Now: Merged. Your text is kept.").waitFor();
    await page.keyboard.type("again? gb");
    expect(await box.inputValue()).toBe("Wait, check again? gb");
    expect([new URL(page.url()).pathname, await page.getByRole("dialog").count()]).toEqual(["/inbox", 0]);

    await request(page, "Second").getByRole("textbox").fill("And this.");
    await page.getByRole("link", { name: "Board" }).click();
    await page.getByRole("link", { name: "Inbox" }).click();
    await page.reload();
    expect(await request(page, "Second").getByRole("textbox").inputValue()).toBe("And this.");
    await page.locator(".unsent", { hasText: "Wait, check again? gb" }).getByRole("link").click();
    await page.getByRole("heading", { level: 1, name: "First" }).waitFor();
    expect(await page.getByRole("textbox").inputValue()).toBe("Wait, check again? gb");
    expect(problems).toEqual([]);
  });
});
