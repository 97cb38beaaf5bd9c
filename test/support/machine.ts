import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { AS_MAINTAINER, NO_MAINTENANCE, scratchFolder, startRepository } from "./git.ts";
import { BUBBLEWRAP, findProgram } from "./programs.ts";
import type { RemoteRepository } from "./remote.ts";
import { filesIn } from "./scripted-agent.ts";

export interface MachineOptions {
  /** The sandbox is off unless these name it, which also puts bubblewrap on PATH. */
  settings?: object;
  files?: Record<string, string>;
  branch?: string;
  /** From the checkout. By default the settings lie outside it. */
  configPath?: string;
  env?: Record<string, string>;
  /** Work on this repository instead of the local forge, with no grace time for checks. */
  remote?: Pick<RemoteRepository, "settings" | "token">;
}

/** A user's checkout, home, state folder and settings file, which last for one test. `agent` is the value of `agent:`. */
export function createMachine({ settings = {}, files = {}, branch = "main", ...rest }: MachineOptions, agent: object) {
  const folder = scratchFolder("sandbox" in settings ? tmpdir() : undefined);
  const root = join(folder, "repo");
  const home = join(folder, "state");
  const configFile = join(root, rest.configPath ?? "../hydraflow.yaml");
  const env = {
    PATH: process.env.PATH,
    HOME: join(folder, "user"),
    HYDRAFLOW_HOME: home,
    HYDRAFLOW_TOKEN: rest.remote?.token,
    ...rest.env,
  };
  if ("sandbox" in settings) env.PATH = [env.PATH, dirname(findProgram(BUBBLEWRAP) ?? "/")].join(delimiter);
  startRepository(root, { "README.md": "# Shop\n", ...files }, branch);
  mkdirSync(env.HOME, { recursive: true });

  const git = (...args: string[]) =>
    execFileSync("git", [...AS_MAINTAINER, ...NO_MAINTENANCE, ...args], {
      cwd: root,
      env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  const { read, write } = filesIn(root);
  const commit = (changes: Record<string, string>, message = "Change files") => {
    for (const [path, text] of Object.entries(changes)) write(path, text);
    git("add", "--", ...Object.keys(changes));
    git("commit", "--quiet", "--message", message);
  };

  const forge = rest.remote && { forge: rest.remote.settings, ci_grace_seconds: 0 };
  const configure = (more: object) =>
    writeFileSync(configFile, JSON.stringify({ agent, sandbox: "off", ...forge, ...settings, ...more }));
  configure({});

  return { folder, root, home, env, configFile, git, read, write, commit, configure };
}

export type Machine = ReturnType<typeof createMachine>;
