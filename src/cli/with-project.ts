import type { Command } from "commander";
import type { Installation, InstallationOptions } from "../app/wiring/installation.ts";
import type { Project } from "../app/wiring/project.ts";
import type { Log } from "../ports/log.ts";
import { stderrLog } from "./log.ts";
import type { SharedOptions } from "./options.ts";

/** Where the command was run, and its `--config`, `--repo` and `--encoding`. */
export function optionsOf(command: Command, log: Log = stderrLog): InstallationOptions {
  const { config, repo, encoding } = command.optsWithGlobals<SharedOptions>();
  return { cwd: process.cwd(), env: process.env, configFile: config, encoding, repo, log };
}

/** Opens the installation that the command was run in, narrowed by `--repo`, until `use` returns. */
export async function withInstallation<Result>(
  command: Command,
  use: (installation: Installation) => Promise<Result>,
  log?: Log,
): Promise<Result> {
  const { openInstallation } = await import("../app/wiring/installation.ts");
  const installation = await openInstallation(optionsOf(command, log));
  try {
    return await use(installation);
  } finally {
    await installation.close();
  }
}

/** The same for a command about one repository. */
export async function withProject<Result>(
  command: Command,
  use: (project: Project) => Promise<Result>,
): Promise<Result> {
  const { projectNamed } = await import("../app/wiring/installation.ts");
  return withInstallation(command, (installation) => use(projectNamed(installation, undefined)));
}
