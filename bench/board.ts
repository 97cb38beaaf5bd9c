import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { type Browser, chromium } from "playwright-core";
import { CHROMIUM, findProgram } from "../test/support/programs.ts";
import { openProject } from "../test/support/project.ts";
import { seed } from "../test/support/seed.ts";
import { type LocalRig, median, timed, withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const BIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const SEED = { issues: 5000, waiting: 250, queued: 250 };
const LOADS = 5;
const TOKEN = "benchmark-dashboard-token";
// A server that is busy for long drops an idle connection just as it is used again.
const headers = { authorization: `Bearer ${TOKEN}`, connection: "close" };
const CARD = "[data-issue-link]";

async function serve({ root, env }: LocalRig, use: (origin: string) => Promise<Measurement[]>) {
  const running = execa(process.execPath, [BIN, "run", "--port", "0"], {
    ...{ cwd: root, env: { ...env, HYDRAFLOW_DASHBOARD_TOKEN: TOKEN } },
    ...{ extendEnv: false, reject: false, stdin: "ignore" },
  });
  try {
    let log = "";
    running.stderr.on("data", (chunk) => {
      log += chunk;
    });
    while (running.exitCode === null) {
      const [origin] = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(log) ?? [];
      if (origin) return await use(origin);
      await sleep(50);
    }
    throw new Error(`hydraflow ended before it listened:\n${log}`);
  } finally {
    running.kill("SIGTERM");
    await running;
  }
}

async function get(origin: string, path: string) {
  const response = await fetch(origin + path, { headers });
  if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  return response.text();
}

/** At its start, `run` looks at each unfinished issue. Returns the board once that has stopped changing it. */
async function settledBoard(origin: string) {
  for (let before = ""; ; await sleep(2000)) {
    const board = await get(origin, "/api/board");
    if (board === before) return board;
    before = board;
  }
}

/** From the start of the navigation, with an empty cache, to the frame after the one that shows the cards. */
async function loadTime(browser: Browser, link: string) {
  const page = await browser.newPage();
  await page.addInitScript(`window.shown = new Promise((resolve) => {
    const look = () => requestAnimationFrame(document.querySelector('${CARD}') ? () => resolve(performance.now()) : look);
    look();
  })`);
  await page.goto(link, { waitUntil: "commit" });
  await page.waitForSelector(CARD);
  const ms = await page.evaluate<number>("window.shown");
  await page.close();
  return Math.round(ms);
}

async function update(browser: Browser, link: string, change: (title: string) => Promise<unknown>) {
  const page = await browser.newPage();
  const network = await page.context().newCDPSession(page);
  await network.send("Network.enable");
  let events: { eventName: string; data: string }[] = [];
  let requests: string[] = [];
  network.on("Network.eventSourceMessageReceived", (event) => events.push(event));
  page.on("request", (request) => requests.push(new URL(request.url()).pathname));
  await page.goto(link);
  await page.waitForSelector(CARD);
  await sleep(2000);

  [events, requests] = [[], []];
  const title = "A title that has just changed";
  await change(title);
  await page.getByText(title).first().waitFor();
  await sleep(2000);
  await page.close();
  return { events, requests };
}

async function measure(rig: LocalRig, origin: string, issue: number): Promise<Measurement[]> {
  const executablePath = findProgram(CHROMIUM);
  if (!executablePath) throw new Error("chromium is not on PATH.");
  const board = await settledBoard(origin);
  const link = `${origin}/?token=${TOKEN}`;
  const browser = await chromium.launch({ executablePath, args: QUIET });
  try {
    const loads: number[] = [];
    while (loads.length < LOADS) loads.push(await loadTime(browser, link));
    const load = `each: ${loads.join(", ")}; the machine's load average was ${loadavg()[0]?.toFixed(1)}`;
    const retitle = (title: string) => rig.cli("issue", "edit", String(issue), "--title", title);
    const { events, requests } = await update(browser, link, retitle);
    const time = async (path: string) => Math.round(await timed(() => get(origin, path)));
    return [
      { what: "ms to load the board, median", value: median(loads), atMost: 1000, details: [load] },
      { what: "bytes of the whole board", value: Buffer.byteLength(board) },
      {
        what: "bytes of event data for one changed title",
        value: Buffer.byteLength(events.map(({ data }) => data).join("")),
        atMost: 2000,
        details: [`events: ${events.map(({ eventName }) => eventName).join(", ")}`],
      },
      { what: "requests that the change caused", value: requests.length, atMost: 0, details: requests },
      { what: "bytes of the whole inbox", value: Buffer.byteLength(await get(origin, "/api/inbox")) },
      { what: "ms for the first scrape of /metrics", value: await time("/metrics") },
      { what: "ms for the next", value: await time("/metrics") },
      { what: "ms for the report on 30 days", value: await time("/api/report") },
      { what: "ms for the report on all issues", value: await time("/api/report?days=365") },
    ];
  } finally {
    await browser.close();
  }
}

export const board: Scenario = {
  name: "board",
  about: "The dashboard in Chromium, with 5,000 issues on record, of which 250 wait for people and 250 are queued",
  run: () =>
    withLocalForge({}, async (rig) => {
      const project = await openProject({ cwd: rig.root, env: rig.env, log: console });
      await project.close();
      const [issue = 0] = (await seed(project, SEED)).waiting;
      return serve(rig, (origin) => measure(rig, origin, issue));
    }),
};
