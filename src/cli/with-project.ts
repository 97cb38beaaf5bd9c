import type { Command } from "commander";
import type { Installation } from "../app/installation.ts";
import type { Project } from "../app/project.ts";
import type { Log } from "../ports/log.ts";
import { createLog } from "./log.ts";

/** Opens the installation that the command was run in, narrowed by `--repo`, for as long as `use` takes. */
export async function withInstallation<Result>(
  command: Command,
  use: (installation: Installation) => Promise<Result>,
  log: Log = createLog(),
): Promise<Result> {
  const { config, repo } = command.optsWithGlobals<{ config?: string; repo?: string }>();
  const { openInstallation } = await import("../app/installation.ts");
  const installation = await openInstallation({ cwd: process.cwd(), env: process.env, configFile: config, repo, log });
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
  const { projectNamed } = await import("../app/installation.ts");
  return withInstallation(command, (installation) => use(projectNamed(installation, undefined)));
}
