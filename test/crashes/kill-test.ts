import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fold } from "../../src/domain/journal/fold.ts";
import type { GiteaServer } from "../support/gitea-server.ts";
import { SHORT_LIVED } from "../support/programs.ts";
import { audit } from "./audit.ts";
import { cutPower, processesOf, signal } from "./processes.ts";
import { BIN, createSite, type Site } from "./site.ts";

const ISSUES_PER_ROUND = 3;
/** How long the product may log nothing before it counts as hung. */
const PATIENCE_MS = 90_000;
/** Starts that may end by themselves with work left, as when Gitea is still working out whether it can merge. */
const CALM_STARTS = 5;

interface Aim {
  /** The kill comes `delayMs` after this many lines of progress… */
  lines: number;
  delayMs: number;
  /** …or, where this is set, at this change to a lock in the user's repository, if that comes first. */
  lock?: number;
  /** All that the product has started dies with it. */
  powerCut: boolean;
}

interface Options {
  kills: number;
  seed: number;
  server?: GiteaServer;
  onRound?(killsSoFar: number): void;
}

/** The seed decides each aim. Where a kill lands also depends on the machine's timing. */
function aimOf(seed: number, nth: number, local: boolean): Aim {
  const [lines = 0, delay = 0, lock = 0, kind = 0] = createHash("sha256").update(`${seed} ${nth}`).digest();
  if (local && kind % 3 === 0) return { lines: 8, delayMs: delay, lock: 1 + (lock % 5), powerCut: true };
  return { lines: 1 + (lines % 4), delayMs: delay / 2, powerCut: kind % 3 === 1 };
}

/** One `run --until-idle`. Gives the time of the kill, or nothing if it ended first. */
async function start(site: Site, aim: Aim | undefined) {
  const args = [...SHORT_LIVED, BIN, "run", "--until-idle", "--config", site.configFile];
  const child = spawn(process.execPath, args, { cwd: site.root, env: site.env, stdio: ["ignore", "ignore", "pipe"] });
  const log = (line: string) => appendFileSync(join(site.folder, "product.log"), `${line}\n`);
  let killedAt: number | undefined;
  const kill = () => {
    if (killedAt || child.pid === undefined || child.exitCode !== null) return;
    if (aim?.powerCut) cutPower(child.pid, site.env.HOME);
    else child.kill("SIGKILL");
    killedAt = Date.now();
    log(`--- killed: ${JSON.stringify(aim)}`);
  };

  const patience = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
  const timers = [patience];
  let lines = 0;
  createInterface(child.stderr).on("line", (line) => {
    log(line);
    patience.refresh();
    if (/#\d/.test(line) && ++lines === aim?.lines) timers.push(setTimeout(kill, aim.delayMs));
  });
  let locks = 0;
  const watchers = (aim?.lock ? [".git", ".git/refs/heads", ".git/refs/heads/hydraflow"] : []).map((name) => {
    mkdirSync(join(site.root, name), { recursive: true });
    return watch(join(site.root, name), (change, file) => {
      if (change === "rename" && file?.endsWith(".lock") && ++locks === aim?.lock) kill();
    });
  });

  const [code] = await once(child, "close");
  for (const timer of timers) clearTimeout(timer);
  for (const watcher of watchers) watcher.close();
  if (code !== 0 && !killedAt)
    throw new Error(code === null ? "The product hung." : `The product exited with ${code}.`);
  return code === 0 ? undefined : killedAt;
}

/** What each issue under way was doing at those times, by its journal. */
function placesAt(site: Site, times: number[]) {
  return site.withProject(async ({ name, store }) => {
    const journals = await Promise.all(site.numbers.map((number) => store.journals.read({ repo: name, number })));
    return times.flatMap((time) => {
      const states = journals.map((entries) => fold(entries.filter(({ at }) => at <= time)));
      const busy = states.filter((state) => state.runs.length > 0 && (!state.finishedAt || state.stay.forgeBehind));
      return [...new Set(busy.map(({ place, pass }) => (pass.approved || place === "merged" ? "merge" : place)))];
    });
  });
}

const isFinished = (site: Site) =>
  site.withProject(async ({ name, store }) => (await store.journals.summaries(name)).length === 0);

/**
 * Works through rounds of a few issues on a fresh repository, killing the product and starting it again until they
 * have merged, and audits each round. The folder of a round with faults is kept.
 */
export async function killTest({ kills, seed, server, onRound }: Options) {
  const result = { kills: 0, powerCuts: 0, issues: 0, landed: {} as Record<string, number>, faults: [] as string[] };
  let nth = 0;
  while (result.kills < kills) {
    const site = await createSite(ISSUES_PER_ROUND, server);
    const times: number[] = [];
    const faults: string[] = [];
    try {
      for (let calm = 0; calm < CALM_STARTS; ) {
        const aim = result.kills < kills ? aimOf(seed, nth++, !server) : undefined;
        const killedAt = await start(site, aim);
        if (killedAt) {
          times.push(killedAt);
          result.kills += 1;
          if (aim?.powerCut) result.powerCuts += 1;
        } else if (await isFinished(site)) break;
        else calm += 1;
      }
    } catch (error) {
      faults.push(String(error));
    }
    faults.push(...(await audit(site)));
    for (const { pid } of processesOf(site.env.HOME)) signal(pid, "SIGKILL");
    for (const place of await placesAt(site, times)) result.landed[place] = (result.landed[place] ?? 0) + 1;
    result.issues += ISSUES_PER_ROUND;
    result.faults.push(...faults.map((fault) => `${site.folder}: ${fault}`));
    if (faults.length > 0) break;
    rmSync(site.folder, { recursive: true, force: true });
    onRound?.(result.kills);
  }
  return result;
}
