import { Option } from "commander";

const LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
const FORMATS = ["plain", "json"] as const;

export interface LogOptions {
  logLevel: (typeof LEVELS)[number];
  logFormat: (typeof FORMATS)[number];
}

export const DEFAULT_LOG_OPTIONS: LogOptions = { logLevel: "info", logFormat: "plain" };

export function logLevelOption(): Option {
  return new Option("--log-level <level>", "leave out messages below this level")
    .choices(LEVELS)
    .default(DEFAULT_LOG_OPTIONS.logLevel);
}

export function logFormatOption(): Option {
  return new Option("--log-format <format>", "log plain lines, or one JSON object a line")
    .choices(FORMATS)
    .default(DEFAULT_LOG_OPTIONS.logFormat);
}
