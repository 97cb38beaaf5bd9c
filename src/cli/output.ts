import type { JsonOption } from "./options.ts";
import { printable } from "./terminal.ts";

/** Writes to standard output, and waits for the flush. Returns false if the reader has closed it. */
export function write(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export async function print(text: string): Promise<void> {
  await write(`${text}\n`);
}

export function toJson(value: unknown): string {
  return printable(JSON.stringify(value));
}

/** Prints a command's result: as JSON with `--json`, else as text. */
export function printResult(options: JsonOption, value: unknown, asText: () => string): Promise<void> {
  return print(options.json ? toJson(value) : asText());
}
