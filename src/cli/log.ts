import type { Log } from "../ports/log.ts";
import { painterFor, printable } from "./terminal.ts";

export function printToStderr(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function createLog(printLine: (text: string) => void = printToStderr): Log {
  const paint = painterFor(process.stderr);
  return {
    info: (message) => printLine(printable(message)),
    warn: (message) => printLine(`${paint("yellow", "warning:")} ${printable(message)}`),
    error: (message) => printLine(`${paint("red", "error:")} ${printable(message)}`),
  };
}
