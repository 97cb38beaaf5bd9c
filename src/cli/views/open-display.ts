import { createLog, printToStderr } from "../log.ts";
import { isTerminal, printable } from "../terminal.ts";
import type { Display } from "./display.ts";
import { hang } from "./layout.ts";
import { localDate, localTime } from "./words.ts";

export async function openDisplay(): Promise<Display> {
  if (!isTerminal(process.stderr)) return plainDisplay();
  const { liveDisplay } = await import("./live-display.ts");
  return liveDisplay(process.stderr);
}

function plainDisplay(): Display {
  const stamped = (text: string): void => {
    const now = new Date();
    printToStderr(hang(`${localDate(now)} ${localTime(now)}  `, text, Number.POSITIVE_INFINITY));
  };
  return {
    log: createLog(stamped),
    print: printToStderr,
    update(issue, story): void {
      for (const line of story) stamped(`${issue.name}  ${printable(line)}`);
    },
    standAside: (use) => use(),
    close(): void {},
  };
}
