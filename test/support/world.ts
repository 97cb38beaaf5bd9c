import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { openInstallation } from "../../src/app/wiring/installation.ts";
import { dashboardLink } from "./dashboard-link.ts";
import { eventually } from "./eventually.ts";
import { runCommand } from "./in-process/command.ts";
import { createMachine, type MachineOptions } from "./machine.ts";
import { operator } from "./operator.ts";
import { SHORT_LIVED } from "./programs.ts";
import { startRelay } from "./relay-agent.ts";
import { type Script, scriptedAgent } from "./scripted-agent.ts";

export { eventually };

const SILENT = { info() {}, warn() {}, error() {} };
const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const WITHOUT_ROOT_RIGHTS = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"];
/** Our files become that user's. It needs user namespaces, as the sandbox does. */
const AS_NOBODY = ["unshare", "--map-user=65534", "--map-group=65534"];

export interface WorldOptions extends MachineOptions {
  /** Read at each call, so a test may change it as it goes. */
  script?: Script;
  /** File modes hold for the command, as they do for a user who is not root. With `nobody`, its user id is not root's either. */
  unprivileged?: true | "nobody";
}

/**
 * A user's machine: a repository, a scripted agent, and the built command, which `cli`, `run`, `start` and `serve` start.
 * `text` and `json` give what a short command prints, and run it in this process.
 * A test of a rule is far quicker in the world of `in-process/world.ts`.
 */
export async function createWorld(options: WorldOptions = {}) {
  const scripted = scriptedAgent(options.script ?? {});
  const agent = await startRelay(scripted);
  // Only here is the wait for a poll real. On a virtual clock it is free, and each further poll only adds requests.
  const pace = options.remote && { poll_interval: 1 };
  const machine = createMachine({ ...options, settings: { ...pace, ...options.settings } }, agent);
  const { root, env, configFile } = machine;

  const dropRights = options.unprivileged && process.getuid?.() === 0;
  const wrapper = options.unprivileged === "nobody" ? AS_NOBODY : WITHOUT_ROOT_RIGHTS;
  const [program, ...start] = [...(dropRights ? wrapper : []), process.execPath, ...SHORT_LIVED, BIN];
  const cli = (...args: string[]) =>
    execa(program, [...start, ...args, "--config", configFile], {
      cwd: root,
      env,
      extendEnv: false,
      reject: false,
      stdin: "ignore",
    });
  const text = (...args: string[]) => runCommand([...args, "--config", configFile], { cwd: root, env });
  const json = async (...args: string[]) => JSON.parse(await text(...args, "--json"));
  const spawnRun = (...args: string[]) => {
    const running = cli("run", "--no-dashboard", ...args);
    onTestFinished(async () => {
      running.kill("SIGTERM");
      await running;
    });
    return { running };
  };

  return {
    ...machine,
    ...scripted.record,
    ...operator(machine, () => openInstallation({ cwd: root, env, configFile, log: SILENT })),
    ...{ agent, cli, text, json },

    /** `run --until-idle`, which must succeed. */
    run: async (...args: string[]) => {
      const result = await spawnRun("--until-idle", ...args).running;
      expect(result.exitCode, result.stderr).toBe(0);
      return result;
    },
    /** `run` in the background with its server on a free port. Returns its origin, token and link once it listens. */
    serve: async (port = 0) => {
      const running = cli("run", "--port", String(port));
      onTestFinished(async () => {
        running.kill("SIGTERM");
        await running;
      });
      let log = "";
      running.stderr.on("data", (chunk) => {
        log += chunk;
      });
      const stop = () => {
        running.kill("SIGTERM");
        return running;
      };
      return { ...(await dashboardLink(() => log, options.env?.HYDRAFLOW_DASHBOARD_TOKEN)), stop };
    },
    /** `run` in the background. It is stopped when the test ends. */
    start: () => {
      const { running } = spawnRun();
      return {
        stop: (signal: NodeJS.Signals = "SIGINT") => {
          running.kill(signal);
          return running;
        },
      };
    },
  };
}
