/** What a message is about. JSON logs show these as fields. */
export interface LogFields {
  repo?: string;
  issue?: number;
}

/**
 * For messages that belong in no issue's journal: start-up warnings, and trouble with a forge or the machine.
 * Only the log of a running pipeline has the optional methods.
 */
export interface Log {
  debug?(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
  child?(fields: LogFields): Log;
}

/** A log that adds `fields` to every message, if this one keeps fields. */
export function withFields(log: Log, fields: LogFields): Log {
  return log.child?.(fields) ?? log;
}
