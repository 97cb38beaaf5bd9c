import type { Command } from "commander";
import type { Project } from "../app/project.ts";
import type { Log } from "../ports/log.ts";
import { createLog } from "./log.ts";

/** Opens the project that the command was run in, for as long as `use` takes. */
export async function withProject<Result>(
  command: Command,
  use: (project: Project) => Promise<Result>,
  log: Log = createLog(),
): Promise<Result> {
  const { config, repo } = command.optsWithGlobals<{ config?: string; repo?: string }>();
  const { openProject } = await import("../app/project.ts");
  const project = await openProject({ cwd: process.cwd(), env: process.env, configFile: config, repo, log });
  try {
    return await use(project);
  } finally {
    await project.close();
  }
}
