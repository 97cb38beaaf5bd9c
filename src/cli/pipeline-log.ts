import { type Logger, pino } from "pino";
import { z } from "zod";
import type { Log } from "../ports/log.ts";
import { plainLine } from "./log.ts";
import type { LogOptions } from "./log-options.ts";
import { printable } from "./terminal.ts";

export interface PipelineLogOptions extends LogOptions {
  /** Removes secrets from a message. */
  redact?(message: string): string;
}

const recordSchema = z.object({ level: z.enum(["debug", "info", "warn", "error"]), msg: z.string() });

/** The log of a running pipeline. `printLine` gets each message in the chosen format, with no line break at its end. */
export function createPipelineLog(options: PipelineLogOptions, printLine: (text: string) => void): Log {
  const { logLevel, logFormat, redact = (message: string): string => message } = options;
  const format = logFormat === "json" ? printable : toPlainLine;
  const logger = pino(
    {
      level: logLevel,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { msg: redact },
    },
    { write: (record) => printLine(format(record.trimEnd())) },
  );
  return asLog(logger);
}

function toPlainLine(record: string): string {
  const { level, msg } = recordSchema.parse(JSON.parse(record));
  return plainLine(level, msg);
}

function asLog(logger: Logger): Log {
  return {
    debug: (message) => logger.debug(message),
    info: (message) => logger.info(message),
    warn: (message) => logger.warn(message),
    error: (message) => logger.error(message),
    child: (fields) => asLog(logger.child(fields)),
  };
}
