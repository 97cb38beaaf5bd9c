import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { createGitWorld } from "../support/in-process/world.ts";
import { Raw } from "../support/scripted-agent.ts";
import { createWorld, eventually } from "../support/world.ts";
import { button } from "./support.ts";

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
  const press = (name: string) => button(page, name).click();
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

  await page.getByRole("textbox").fill("Use tabs.");
  await press("Send guidance");
  await page.getByText("Steered with “Use tabs.”").waitFor();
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

test.skipIf(noBrowser)(
  "a reader who has scrolled up keeps their place when the run ends, and can go to the top",
  async () => {
    const world = await createWorld();
    const [talker, done] = [join(world.folder, "talker.cjs"), join(world.folder, "done")];
    writeFileSync(
      talker,
      `
    for (let line = 1; line <= 900; line++) console.log("thinking " + line);
    const timer = setInterval(() => {
      if (!require("node:fs").existsSync(${JSON.stringify(done)})) return;
      console.log(JSON.stringify({ answer: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear." } }));
      clearInterval(timer);
    }, 50);`,
    );
    world.configure({ roles: { triage: { kind: "command", command: [process.execPath, talker] } } });
    await world.file();
    const { page } = await openDashboard(await world.serve(), "/issues/1?tab=transcript");
    const log = page.getByRole("log");
    const line = log.getByText("thinking 700", { exact: true });
    // Read both in one frame: the pane itself moves when the header above it grows.
    const place = () =>
      line.evaluate((text) => text.getBoundingClientRect().y - text.closest("[role=log]").getBoundingClientRect().y);
    await log.getByText("thinking 900").waitFor();
    await line.scrollIntoViewIfNeeded();
    // The page hears of a scroll only with the next frame, and until then follows the end.
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const before = await place();

    writeFileSync(done, "");
    await page.getByLabel("Run", { exact: true }).getByText("Run 4 · review · finished").waitFor({ state: "attached" });
    expect(await place()).toBe(before);

    await button(page, "Jump to the start").click();
    await log.getByText("thinking 1", { exact: true }).waitFor();
    expect(await log.evaluate((pane) => pane.scrollTop)).toBe(0);
    await button(page, "Go to the latest run").click();
    await log.getByText(/^Answer: .*It does what the plan says/).waitFor();
  },
);

test.skipIf(noBrowser)(
  "a failed check keeps its output, without colour codes, and the check of the base is named",
  async () => {
    const world = await createGitWorld({
      settings: { check_command: "test ! -e bug || { printf '\\033[31mprices.test failed\\033[0m\\n'; exit 1; }" },
      script: {
        implement: [
          ({ write }) => write("bug", "yes\n"),
          ({ directory, write }) => {
            rmSync(join(directory, "bug"));
            write("fix", "yes\n");
          },
        ],
      },
    });
    await world.file();
    await world.run();
    expect(await world.stage()).toBe("merged");
    const { page } = await openDashboard(await world.serve(), "/issues/1");
    const checks = page
      .locator("section", { has: page.getByRole("heading", { name: "Checks" }) })
      .getByRole("listitem");

    await checks.first().getByText("Output").click();
    expect(await checks.first().locator("pre").innerText()).toMatch(/^prices\.test failed\n/);
    expect(await checks.allTextContents()).toEqual([
      ...Array(2).fill(expect.stringMatching(/^failed.*on [0-9a-f]{7}/s)),
      expect.stringMatching(/^passed.*on the base, [0-9a-f]{7}$/s),
      expect.stringMatching(/^passed.*on [0-9a-f]{7}$/s),
    ]);
  },
);
