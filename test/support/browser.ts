import { AxeBuilder } from "@axe-core/playwright";
import { type BrowserContextOptions, chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { CHROMIUM, findProgram } from "./programs.ts";

const executablePath = findProgram(CHROMIUM);
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** For `test.skipIf`. The global setup says how to get Chromium, and fails in CI. */
export const noBrowser = executablePath === undefined;

/** Opens the link that `run` printed in headless Chromium, which is closed when the test ends. */
export async function openDashboard({ link }: { link: string }, path = "/", options: BrowserContextOptions = {}) {
  const { origin } = new URL(link);
  const browser = await chromium.launch({ executablePath, args: QUIET });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(60_000);

  /** Console errors (Chromium logs each CSP violation as one), uncaught errors, dialogs and outside requests. */
  const problems: string[] = [];
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      problems.push(`Outside request: ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.on("console", (message) => message.type() === "error" && problems.push(`Console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`Uncaught: ${error.message}`));
  page.on("dialog", (dialog) => {
    problems.push(`Dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  await page.goto(link);
  if (path !== "/") await page.goto(origin + path);

  /** What axe finds serious or critical on the page as it stands, in light and in dark. */
  const violations = async () => {
    const found: string[] = [];
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      for (const { id, impact, nodes } of (await new AxeBuilder({ page }).analyze()).violations) {
        if (impact !== "serious" && impact !== "critical") continue;
        found.push(...nodes.map((node) => `${colorScheme}, ${id}: ${node.html} ${node.failureSummary}`));
      }
    }
    return found;
  };
  return { page, problems, violations };
}
