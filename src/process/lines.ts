import type { Readable } from "node:stream";

/** Enough for any real answer, but stops a program that never prints a newline from filling the memory. */
export const MAX_LINE_LENGTH = 4 * 1024 * 1024;

/** Calls `onLine` for each line, cut to `MAX_LINE_LENGTH`. Resolves when the stream has closed. */
export function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  let pending = "";
  const keep = (text: string): void => {
    pending += text.slice(0, MAX_LINE_LENGTH - pending.length);
  };
  const flush = (): void => {
    onLine(pending.endsWith("\r") ? pending.slice(0, -1) : pending);
    pending = "";
  };

  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const [first = "", ...rest] = chunk.split("\n");
    keep(first);
    for (const piece of rest) {
      flush();
      keep(piece);
    }
  });
  return new Promise((resolve) => {
    stream.once("close", () => {
      if (pending !== "") flush();
      resolve();
    });
  });
}
