import { setTimeout as sleep } from "node:timers/promises";
import { type Running, rounded, withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

/**
 * V8 collects the garbage of earlier work and gives memory back once, as late as 110 s after the process goes quiet.
 * A watch that begins sooner may count that collection as idle CPU, or the garbage as idle memory.
 */
const SETTLE_MS = 120_000;
const WATCH_MS = 60_000;

async function atRest({ sample }: Running, when: string): Promise<[Measurement, Measurement]> {
  await sleep(SETTLE_MS);
  const before = await sample();
  await sleep(WATCH_MS);
  const { cpuMs, megabytes } = await sample();
  return [
    { what: `MB, ${when}`, value: Math.round(megabytes), atMost: 120 },
    { what: `% of a core, ${when}`, value: rounded((100 * (cpuMs - before.cpuMs)) / WATCH_MS), atMost: 1 },
  ];
}

export const footprint: Scenario = {
  name: "footprint",
  about: "`run` on the local forge, serving the dashboard, with nothing to do",
  run: () => withLocalForge({}, (rig) => rig.whileRunning((running) => atRest(running, "idle"))),
};

export const endurance: Scenario = {
  name: "endurance",
  about: "One `run` that merges 1,000 issues, filed 100 at a time",
  run: () =>
    withLocalForge({}, (rig) =>
      rig.whileRunning(async (running) => {
        const megabytes: number[] = [];
        for (let filed = 100; filed <= 1000; filed += 100) {
          await rig.file(100);
          await running.until(async () => (await rig.commits()) > filed, 500);
          megabytes.push(Math.round((await running.sample()).megabytes));
        }
        const growth = Math.max(...megabytes.slice(5)) / Math.max(...megabytes.slice(0, 5));
        const details = [`MB at work, after each hundred: ${megabytes.join(", ")}`];
        return [
          { what: "memory in the second half, times that in the first", value: rounded(growth), atMost: 1.1, details },
          ...(await atRest(running, "idle afterwards")),
        ];
      }),
    ),
};
