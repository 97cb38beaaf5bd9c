// Makes docs/dashboard.png: the demo's board at the moment when it asks its question.
import { createInterface } from "node:readline";
import { execa } from "execa";
import { chromium } from "playwright-core";
import { CHROMIUM, findProgram } from "../test/support/programs.ts";

const IMAGE = "docs/dashboard.png";
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

async function linkIn(log: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(log)) {
    const [link] = /http:\/\/127\.0\.0\.1:\d+\/\?token=\w+/.exec(line) ?? [];
    if (link) return link;
  }
  throw new Error("The demo ended without printing the dashboard's link. Run `npm start` to see why.");
}

const executablePath = findProgram(CHROMIUM);
if (!executablePath) throw new Error("The screenshot needs `chromium` on PATH.");

const browser = await chromium.launch({ executablePath, args: QUIET });
const demo = execa(process.execPath, ["dist/cli/main.js", "demo"], {
  env: { HYDRAFLOW_DASHBOARD_TOKEN: "" },
  stdin: "ignore",
  reject: false,
});
try {
  const link = await linkIn(demo.stderr);
  demo.stderr.resume();
  const page = await browser.newPage({ viewport: { width: 1280, height: 320 }, deviceScaleFactor: 2 });
  page.setDefaultTimeout(120_000);
  await page.goto(link);
  await page.getByRole("link", { name: "Inbox 1" }).waitFor();
  await page.getByRole("region", { name: "Merged" }).getByRole("article").first().waitFor();
  await page.screenshot({ path: IMAGE, animations: "disabled" });
  console.log(`Wrote ${IMAGE}.`);
} finally {
  await browser.close();
  demo.kill("SIGINT");
  await demo;
}
