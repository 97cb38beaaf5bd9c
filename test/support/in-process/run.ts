import { onTestFinished } from "vitest";
import { type Installation, openInstallation } from "../../../src/app/wiring/installation.ts";
import type { Project } from "../../../src/app/wiring/project.ts";
import { startPipeline } from "../../../src/app/wiring/run.ts";
import { watch } from "../../../src/cli/watch.ts";
import { once } from "../../../src/domain/async.ts";
import { sleep } from "../../../src/ports/clock.ts";
import { dashboardLink } from "../dashboard-link.ts";
import { eventually } from "../eventually.ts";
import type { Machine } from "../machine.ts";
import { operator } from "../operator.ts";
import type { VirtualClock } from "./clock.ts";

/** The real wiring on this machine and clock, with the parts that `replace` gives. Each `run` or `start` is a restart. */
export function runInProcess(machine: Machine, clock: VirtualClock, replace: (project: Project) => Partial<Project>) {
  async function open(print: (line: string) => void = () => {}): Promise<Installation> {
    const { root: cwd, env, configFile } = machine;
    const log = { debug() {}, info: print, warn: print, error: print };
    const installation = await openInstallation({ cwd, env, configFile, log, clock });
    return { ...installation, projects: installation.projects.map((project) => ({ ...project, ...replace(project) })) };
  }

  async function launch(flags: string[]) {
    const lines: string[] = [];
    const installation = await open((line) => lines.push(line));
    const pipeline = await startPipeline(installation, {
      takeOver: flags.includes("--take-over"),
      onProgress: (_summary, story) => lines.push(...story),
    }).catch((error) => installation.close().then(() => Promise.reject(error)));
    const stop = once(async () => {
      await pipeline.stop().finally(installation.close);
      /** What the command would have printed, less the times. */
      return { stderr: lines.join("\n") };
    });
    return { idle: pipeline.idle, stop };
  }

  function start(...flags: string[]) {
    const launched = launch(flags);
    const stop = async () => (await launched).stop();
    onTestFinished(async () => void (await clock.skipWaits(stop()).catch(() => undefined)));
    return { idle: async () => (await launched).idle(), stop };
  }

  /** As `run` with its dashboard on a free port. Time passes at its usual pace. */
  async function serve() {
    let printed = "";
    const print = (line: string) => {
      printed += `${line}\n`;
    };
    const installation = await open(print);
    const stopping = new AbortController();
    const watching = watch(installation, {
      display: { log: installation.log, print, update() {}, suspend: (use) => use(), close() {} },
      ...{ signal: stopping.signal, untilIdle: false, serving: { port: 0, dashboard: true } },
    });
    const stop = once(() => {
      stopping.abort();
      return watching.finally(installation.close);
    });
    onTestFinished(stop);
    return { ...(await dashboardLink(() => printed)), stop };
  }

  return {
    ...operator(machine, open),
    ...{ clock, serve },
    /** As `run --until-idle`, with every wait skipped. */
    run(...flags: "--take-over"[]) {
      const { idle, stop } = start(...flags);
      return clock.skipWaits(idle().then(stop));
    },
    /** As `run` in the background. Time passes at its usual pace, except within `until` and `wait`. */
    start() {
      const { stop } = start();
      return { stop: () => clock.skipWaits(stop()) };
    },
    until: <T>(check: () => T | Promise<T>) => clock.skipWaits(eventually(check)),
    wait: (ms: number) => clock.skipWaits(sleep(clock, ms)),
  };
}
