/** A failure whose message tells the user what is wrong. It is shown without a stack trace, and may pass by itself. */
export class UserError extends Error {}

/** A failure that only a person can end, such as a refused push or a bad key. Its message says how. */
export class LastingError extends UserError {}

/** Wrong usage or settings: the command exits with status 2. */
export class UsageError extends LastingError {}

/** The forge serves none of a repository's issues for now, so none should take a slot only to wait in it. */
export class ForgeUnavailable extends UserError {
  /** When it will serve again, if it has said. */
  readonly until: number | undefined;

  constructor(message: string, until?: number) {
    super(message);
    this.until = until;
  }
}

/** A write to the forge failed in a way that leaves open whether it was made, as a time-out or a 5xx does. */
export class UncertainWrite extends UserError {}

/** The branch to merge into is not on the forge. */
export class BaseMissing extends LastingError {
  readonly branch: string;

  constructor(branch: string) {
    super(`There is no branch "${branch}" to fetch. Restore it, or set base_branch to another.`);
    this.branch = branch;
  }
}

/** Git printed more than we are willing to hold in memory. Asking again would not help. */
export class OutputTooLarge extends LastingError {}

/** Another worker has claimed the issue since, so this one must stop and write nothing more. */
export class ClaimLost extends Error {}

/** Whether the work was ended by a signal to stop, which is no fault to report. */
export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}

/** Codes of system errors that do not go away by themselves. */
const LASTING_CODES = ["EACCES", "EPERM", "EROFS", "ENOSPC", "EDQUOT"];

/** Whether an error may pass by itself, lasts until a person acts, or is a bug of ours. */
export function kindOf(error: unknown): "passing" | "lasting" | "ours" {
  if (error instanceof LastingError) return "lasting";
  if (error instanceof UserError || isAbort(error)) return "passing";
  if (!(error instanceof Error && "syscall" in error && "code" in error)) return "ours";
  return LASTING_CODES.includes(String(error.code)) ? "lasting" : "passing";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
