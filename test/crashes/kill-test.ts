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
import { CHECK_LOG, countTrains, readChecks, uncheckedTrees } from "./checks.ts";
import { cutPower, processesOf, signal } from "./processes.ts";
import { BIN, createSite, type Site } from "./site.ts";

const ISSUES_PER_ROUND = 3;
/** In each run the last kills wait for a train, so that even a few reach one. */
const LAST_AIMS = ["check", "landing"] as const;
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
  /** …or `delayMs` into a train's check or its landing, if that comes first. */
  train?: "check" | "landing";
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
function aimOf(seed: number, nth: number, local: boolean, killsLeft: number): Aim {
  const [lines, delay, lock, kind, target] = createHash("sha256").update(`${seed} ${nth}`).digest();
  const isLast = killsLeft <= LAST_AIMS.length;
  if (isLast || target % 3 === 0) {
    const train = isLast ? LAST_AIMS[LAST_AIMS.length - killsLeft] : LAST_AIMS[lock % 2];
    const aim = { lines: isLast ? Infinity : 12, delayMs: delay / 2, train, powerCut: kind % 3 === 1 };
    return local && train === "landing" ? { ...aim, delayMs: delay * 3, lock: 1 + (lines % 5), powerCut: true } : aim;
  }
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

  const hasBatchPassed = () => countTrains(site.folder).batches > 0;
  const patience = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
  const timers = [patience];
  let lines = 0;
  createInterface(child.stderr).on("line", (line) => {
    log(line);
    patience.refresh();
    if (/#\d/.test(line) && ++lines === aim?.lines) timers.push(setTimeout(kill, aim.delayMs));
    // Gitea lands a batch one by one, so this is half way.
    if (aim?.train === "landing" && /was merged/.test(line) && hasBatchPassed())
      timers.push(setTimeout(kill, aim.delayMs));
  });
  let locks = 0;
  const watchers = (aim?.lock ? [".git", ".git/refs/heads", ".git/refs/heads/hydraflow"] : []).map((name) => {
    mkdirSync(join(site.root, name), { recursive: true });
    return watch(join(site.root, name), (change, file) => {
      if (aim?.train && !hasBatchPassed()) return;
      if (change === "rename" && file?.endsWith(".lock") && ++locks === aim?.lock) kill();
    });
  });
  const onCheck = (_change: string, file: string | null) => {
    const last = file === CHECK_LOG ? readChecks(site.folder).at(-1) : undefined;
    const isDue = aim?.train === "check" ? !last?.passed : last?.passed && !site.remote;
    if (last?.ofTrain && isDue) timers.push(setTimeout(kill, aim?.delayMs));
  };
  if (aim?.train) watchers.push(watch(site.folder, onCheck));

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

/** What the train was doing when the product was killed, by its record. */
function trainAtKill(site: Site) {
  return site.withProject(async ({ name, store }) => {
    const train = await store.records.trains.get(`${name}:main`);
    const riders = (await store.journals.summaries(name)).filter(({ approved }) => approved?.boarded);
    const last = train?.checks.at(-1);
    const isLanding = last?.passed && riders.some(({ number }) => last.issues.includes(number));
    return train?.checking ? "train's check" : isLanding ? "train's landing" : undefined;
  });
}

/** If a part of a batch has landed, a person pauses the last of the rest. Gives that issue. */
async function breakUpBatch(site: Site) {
  const landed = (await site.mergedTrees()).length;
  const train = await site.withProject(({ name, store }) => store.records.trains.get(`${name}:main`));
  const last = train?.checks.at(-1)?.issues.at(-1);
  if (!site.remote || last === undefined || landed === 0 || landed >= ISSUES_PER_ROUND) return undefined;
  await site.remote.maintainer.comment(last, "/pause");
  return last;
}

const isFinished = (site: Site) =>
  site.withProject(async ({ name, store }) => (await store.journals.summaries(name)).length === 0);

/**
 * Works through rounds of a few issues on a fresh repository, killing the product and starting it again until they
 * have merged, and audits each round. The folder of a round with faults is kept.
 */
export async function killTest({ kills, seed, server, onRound }: Options) {
  const result = {
    kills: 0,
    powerCuts: 0,
    issues: 0,
    batches: 0,
    halfWayTips: 0,
    landed: {} as Record<string, number>,
    faults: [] as string[],
  };
  let nth = 0;
  while (result.kills < kills) {
    const site = await createSite(ISSUES_PER_ROUND, server);
    const times: number[] = [];
    const faults: string[] = [];
    const note = (place: string) => {
      result.landed[place] = (result.landed[place] ?? 0) + 1;
    };
    let paused: number | undefined;
    try {
      for (let calm = 0; calm < CALM_STARTS; ) {
        const aim = result.kills < kills ? aimOf(seed, nth++, !server, kills - result.kills) : undefined;
        const killedAt = await start(site, aim);
        if (killedAt) {
          times.push(killedAt);
          result.kills += 1;
          if (aim?.powerCut) result.powerCuts += 1;
          const doing = await trainAtKill(site);
          if (doing) note(doing);
          // That costs two more starts, so it is left out at the end of a run.
          if (doing === "train's landing" && result.kills < kills) paused ??= await breakUpBatch(site);
        } else if (await isFinished(site)) break;
        else if (paused) {
          const unchecked = uncheckedTrees(site.folder, await site.mergedTrees());
          if (unchecked.length > 0) faults.push(`It went idle with half a batch unchecked: ${unchecked}`);
          await site.remote?.maintainer.comment(paused, "/resume");
          paused = 0;
        } else calm += 1;
      }
    } catch (error) {
      faults.push(String(error));
    }
    faults.push(...(await audit(site)));
    for (const { pid } of processesOf(site.env.HOME)) signal(pid, "SIGKILL");
    for (const place of await placesAt(site, times)) note(place);
    const { batches, halfWayTips } = countTrains(site.folder);
    result.batches += batches;
    result.halfWayTips += halfWayTips;
    result.issues += ISSUES_PER_ROUND;
    result.faults.push(...faults.map((fault) => `${site.folder}: ${fault}`));
    if (faults.length > 0) break;
    rmSync(site.folder, { recursive: true, force: true });
    onRound?.(result.kills);
  }
  return result;
}
