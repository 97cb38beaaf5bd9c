import { debuglog } from "node:util";
import { CommanderError } from "commander";
import { messageOf, UsageError } from "../domain/errors.ts";
import type { Log } from "../ports/log.ts";
import { stderrLog } from "./log.ts";

let log = stderrLog;

/** For the rest of the process, since an uncaught error can come at any time. */
export function logFatalErrorsTo(other: Log): void {
  log = other;
}

/** Prints the error that ends the command, and returns the exit status for it. */
export function reportFatalError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  log.error(messageOf(error));
  debuglog("hydraflow")("%O", error);
  return error instanceof UsageError ? 2 : 1;
}
