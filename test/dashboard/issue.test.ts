import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { Raw } from "../support/scripted-agent.ts";
import { createWorld, eventually } from "../support/world.ts";

const openDashboard = shareBrowser();
const MARKUP = '<img src="/missing.png" onerror="alert(1)"><script>alert(2)</script>';

/** Prints until it is stopped, unless its prompt has the guidance. */
const TALKER = `
const { prompt } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
let line = 0;
while (line < 900) console.log("thinking " + ++line);
if (prompt.includes("Use tabs.")) console.log("I will use tabs.");
setInterval(() => console.log(prompt.includes("Use tabs.") ? "tabbing" : "thinking " + ++line), 300);
`;

test.skipIf(noBrowser)("a running agent is watched, steered, paused and aborted from its page", async () => {
  const world = await createWorld();
  const talker = join(world.folder, "talker.cjs");
  writeFileSync(talker, TALKER);
  world.configure({ roles: { implement: { kind: "command", command: [process.execPath, talker] } } });
  await world.file();
  const { page, problems, violations } = await openDashboard(await world.serve(), "/issues/1?tab=transcript");
  const log = page.getByRole("log");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const lastLine = async () => Number(/\d+/.exec(await log.locator("pre").last().innerText())?.[0]);
  const pixelsBelow = () => log.evaluate((pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight);

  await log.getByText("thinking 900").waitFor();
  const seen = await lastLine();
  await eventually(async () => expect(await lastLine()).toBeGreaterThan(seen));
  expect(await log.locator("pre").count()).toBe(400);
  expect(await pixelsBelow()).toBeLessThan(24);
  await page.getByRole("button", { name: "Earlier lines" }).click();
  await page.getByRole("button", { name: "Later lines" }).waitFor();
  await press("Jump to the end");
  await eventually(async () => expect(await pixelsBelow()).toBeLessThan(24));

  // The controls are free again once a comment is posted, however long the issue takes to load again.
  const sent = page.getByText("Sent: /steer Use tabs.");
  await page.route(/\/api\/issues\/1\?/, (route) => sent.waitFor().then(() => route.continue()));
  await page.getByLabel("Guidance", { exact: true }).fill("Use tabs.");
  await press("Steer");
  await sent.waitFor();
  await page.unrouteAll({ behavior: "wait" });
  await log.getByText("I will use tabs.").waitFor();
  expect((await world.show()).comments.map(({ body }) => body)).toContain("/steer Use tabs.");

  await press("Pause");
  await press("Resume");
  await page.getByText("Implementing").waitFor();
  await press("Abort…");
  expect(await world.stage()).toBe("implement");
  await press("Abort this issue");
  await page.getByText("Aborted", { exact: true }).waitFor();
  await eventually(async () => expect(await world.stage()).toBe("hitl"));

  await page.getByLabel("Run", { exact: true }).selectOption("1");
  await log.getByText("working", { exact: true }).waitFor();
  expect(await violations()).toEqual([]);
  expect(problems).toEqual([]);
});

test.skipIf(noBrowser)("an issue is answered and approved on its page, where markup stays text", async () => {
  const answer = { outcome: "done", summary: "Added it." };
  const world = await createWorld({
    settings: { merge: "manual", check_command: "test -f page.html" },
    script: {
      triage: { clarity_score: 4 },
      discover: { opportunities: ["Export it.", "Mail it."], needs_human_choice: true },
      plan: { summary: `Plan ${MARKUP}`, steps: ["Show ![a chart](https://images.invalid/chart.png)"] },
      implement: ({ write }) => {
        write("README.md", "# Store\n");
        write("page.html", `${MARKUP}\n`);
        write("large.txt", "filler\n".repeat(400));
        return new Raw(`Said ${MARKUP}\n${JSON.stringify({ answer })}\n`);
      },
    },
  });
  await world.file(`Title ${MARKUP}`, { body: `Body ${MARKUP}` });
  const { page, problems, violations } = await openDashboard(await world.serve(), "/issues/1");
  const main = page.getByRole("main");
  const shows = async (...texts: string[]) => {
    for (const text of texts) await eventually(async () => expect(await main.innerText()).toContain(text));
    expect(await main.locator("img, script").count()).toBe(0);
    expect(await violations()).toEqual([]);
  };
  const open = (name: string) => main.getByRole("link", { name, exact: true }).click();

  await page.getByRole("button", { name: "Choose A" }).click();
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await shows(`Title ${MARKUP}`, `Body ${MARKUP}`, `Plan ${MARKUP}`, "clarity 4, below the threshold", "test -f page");

  await open("Changes");
  await shows(`+${MARKUP}`, "-# Shop", "3 files changed");
  expect(await main.getByText("+filler").count()).toBe(0);
  await page.getByRole("button", { name: "large.txt" }).click();
  expect(await main.getByText("+filler").count()).toBe(400);

  await open("Transcript");
  const runs = page.getByLabel("Run", { exact: true });
  await runs.selectOption({ label: await runs.getByText("implement").innerText() });
  await shows(`Said ${MARKUP}`);

  await page.setViewportSize({ width: 375, height: 700 });
  await open("Timeline");
  await page.getByRole("button", { name: "Approve" }).click();
  await shows("Merged:");
  expect(await page.locator("html").evaluate((html) => html.scrollWidth)).toBeLessThanOrEqual(375);
  expect(world.read("page.html")).toContain(MARKUP);
  expect(problems).toEqual([]);
});
