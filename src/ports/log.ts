/** For what belongs to no issue's journal: start-up warnings, and trouble with a forge or the machine. */
export interface Log {
  /** Absent where nobody can ask for this level. */
  debug?(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
