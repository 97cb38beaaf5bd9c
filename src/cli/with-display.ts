import type { Command } from "commander";
import type { Installation } from "../app/wiring/installation.ts";
import { watchSecrets } from "../app/wiring/secrets.ts";
import { redact } from "../domain/rules/secrets.ts";
import { logFatalErrorsTo } from "./fatal-error.ts";
import { printToStderr } from "./log.ts";
import type { LogOptions } from "./log-options.ts";
import { createPipelineLog, type PipelineLogOptions } from "./pipeline-log.ts";
import type { Display } from "./views/display.ts";
import { openDisplay } from "./views/open-display.ts";
import { withInstallation } from "./with-project.ts";

/** Opens the installation, and the display that the command's log options ask for, until `use` returns. */
export async function withDisplay(
  command: Command,
  use: (installation: Installation, display: Display) => Promise<void>,
): Promise<void> {
  let sources: (() => readonly string[])[] = [];
  // Longest first, so that no secret is left half removed.
  const secrets = (): string[] => sources.flatMap((source) => source()).sort((a, b) => b.length - a.length);
  const { logLevel, logFormat } = command.opts<LogOptions>();
  const options: PipelineLogOptions = { logLevel, logFormat, redact: (message) => redact(message, secrets()) };
  const display = await openDisplay(options);
  if (logFormat === "json") {
    // No level hides the error that ends the command.
    logFatalErrorsTo(createPipelineLog({ ...options, logLevel: "error" }, printToStderr));
    // Node's own listener would print its warnings as plain text.
    process.removeAllListeners("warning").on("warning", (warning) => display.log.warn(String(warning)));
  }
  const start = (installation: Installation): Promise<void> => {
    sources = installation.projects.map(watchSecrets);
    return use(installation, display);
  };
  await withInstallation(command, start, display.log).finally(display.close);
}
