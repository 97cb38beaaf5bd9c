import { AxeBuilder } from "@axe-core/playwright";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, onTestFinished } from "vitest";
import { BROWSER, findProgram } from "./programs.ts";

const executablePath = findProgram(BROWSER);
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** For `test.skipIf`. The global setup says how to get Chromium, and fails in CI. */
export const noBrowser = executablePath === undefined;

/** One headless Chromium for a test file. The result opens the link that `run` printed, in a profile of the test's own. */
export function shareBrowser() {
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());
  return async ({ link }: { link: string }, path = "/", options: BrowserContextOptions = {}) => {
    browser ??= chromium.launch({ executablePath, args: QUIET });
    return openDashboard(await browser, link, path, options);
  };
}

async function openDashboard(browser: Browser, link: string, path: string, options: BrowserContextOptions) {
  const { origin } = new URL(link);
  const context = await browser.newContext({
    viewport: { width: 1280, height: 900 },
    reducedMotion: "reduce",
    ...options,
  });
  onTestFinished(() => context.close());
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
      await page.emulateMedia({ colorScheme });
      // The page has no frames, so axe needs no second page to join their results. The schemes differ only in colour.
      const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
      if (colorScheme === "dark") axe.withRules(["color-contrast", "link-in-text-block"]);
      for (const { id, impact, nodes } of (await axe.analyze()).violations) {
        if (impact !== "serious" && impact !== "critical") continue;
        found.push(...nodes.map((node) => `${colorScheme}, ${id}: ${node.html} ${node.failureSummary}`));
      }
    }
    return found;
  };
  return { page, problems, violations };
}
