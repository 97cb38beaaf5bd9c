import type { Log } from "../ports/log.ts";
import { painterFor, printable, type Style } from "./terminal.ts";

const PREFIXES = {
  debug: ["dim", "debug:"],
  warn: ["yellow", "warning:"],
  error: ["red", "error:"],
} satisfies Record<string, [Style, string]>;

export function printToStderr(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function plainLine(level: "info" | keyof typeof PREFIXES, message: string): string {
  if (level === "info") return printable(message);
  const [style, prefix] = PREFIXES[level];
  return `${painterFor(process.stderr)(style, prefix)} ${printable(message)}`;
}

/** For short commands, which have no log options and so need not load pino. */
export const stderrLog: Log = {
  info: (message) => printToStderr(plainLine("info", message)),
  warn: (message) => printToStderr(plainLine("warn", message)),
  error: (message) => printToStderr(plainLine("error", message)),
};
