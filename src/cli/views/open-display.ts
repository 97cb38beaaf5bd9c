import { withFields } from "../../ports/log.ts";
import { printToStderr } from "../log.ts";
import { DEFAULT_LOG_OPTIONS } from "../log-options.ts";
import { createPipelineLog, type PipelineLogOptions } from "../pipeline-log.ts";
import { isTerminal, printable } from "../terminal.ts";
import type { Display, LogFactory } from "./display.ts";
import { hang } from "./layout.ts";
import { localDate, localTime } from "./words.ts";

export async function openDisplay(options: PipelineLogOptions = DEFAULT_LOG_OPTIONS): Promise<Display> {
  const createLog: LogFactory = (printLine) => createPipelineLog(options, printLine);
  if (options.logFormat === "json") return jsonDisplay(createLog);
  const display = isTerminal(process.stderr)
    ? (await import("./live-display.ts")).liveDisplay(process.stderr, createLog)
    : plainDisplay(createLog);
  // An issue's story is at the level `info`.
  const showsStory = options.logLevel === "debug" || options.logLevel === "info";
  return showsStory ? display : { ...display, update: (issue) => display.update(issue, []) };
}

function plainDisplay(createLog: LogFactory): Display {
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
    suspend: (use) => use(),
    close(): void {},
  };
}

/** Writes nothing but JSON lines, even in a terminal. */
function jsonDisplay(createLog: LogFactory): Display {
  const log = createLog(printToStderr);
  return {
    log,
    print: log.info,
    update({ repo, number }, story): void {
      for (const line of story) withFields(log, { repo, issue: number }).info(line);
    },
    suspend: (use) => use(),
    close(): void {},
  };
}
