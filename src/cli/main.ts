#!/usr/bin/env node
import { reportFatalError } from "./fatal-error.ts";
import { createProgram } from "./program.ts";

// A closed pipe (`| head`) or a closed terminal is not an error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE" && error.code !== "EIO") process.exitCode = reportFatalError(error);
});
process.stderr.on("error", () => {});
process.on("uncaughtException", (error) => process.exit(reportFatalError(error)));

try {
  await createProgram().parseAsync();
} catch (error) {
  // Not process.exit(), which drops output that is still buffered for a pipe.
  process.exitCode = reportFatalError(error);
}
