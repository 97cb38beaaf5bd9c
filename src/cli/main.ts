#!/usr/bin/env node
import { debuglog } from "node:util";
import { CommanderError } from "commander";
import { messageOf, UsageError } from "../domain/errors.ts";
import { createLog } from "./log.ts";
import { createProgram } from "./program.ts";

/** Tells the user what went wrong, and gives the exit status for it. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  createLog().error(messageOf(error));
  debuglog("hydraflow")("%O", error);
  return error instanceof UsageError ? 2 : 1;
}

// A reader that has had enough (`| head`) or a terminal that has gone is no failure of ours.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE" && error.code !== "EIO") process.exitCode = report(error);
});
process.stderr.on("error", () => {});
process.on("uncaughtException", (error) => process.exit(report(error)));

try {
  await createProgram().parseAsync();
} catch (error) {
  // Not process.exit(), which drops output that a pipe has yet to take.
  process.exitCode = report(error);
}
