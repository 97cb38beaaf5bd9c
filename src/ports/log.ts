/** For what belongs to no issue's journal: start-up warnings, and trouble with a forge or the machine. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
