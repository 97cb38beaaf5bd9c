import { LastingError, messageOf, UserError } from "../domain/errors.ts";

/** The code of a SQLite or file system error, such as `SQLITE_BUSY_RECOVERY` or `ENOSPC`. */
function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

export function isBusy(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_BUSY");
}

/** Turns an error that the user can fix into a `UserError`, which is lasting unless it is a lock. Any other is unchanged. */
export function explain(error: unknown, file: string): unknown {
  const advice = adviceFor(error);
  if (error instanceof UserError || advice === undefined) return error;
  const message = `Cannot use ${file}. ${advice} (${messageOf(error)})`;
  return isBusy(error) ? new UserError(message, { cause: error }) : new LastingError(message, { cause: error });
}

function adviceFor(error: unknown): string | undefined {
  const code = codeOf(error);
  if (/^(SQLITE_FULL|ENOSPC|EDQUOT)/.test(code)) {
    return "The disk is full. Free some space and try again; what was saved before is intact.";
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return "The file is damaged. Restore it from a backup, or move it away to start with an empty one.";
  }
  if (/^(SQLITE_IOERR|EIO$)/.test(code)) return "Check that the disk is not full or failing, and try again.";
  if (isBusy(error)) return "Another program is keeping it locked. End that program and try again.";
  // libsql gives no code when the file cannot be opened at all.
  const unopened = messageOf(error).includes("Unable to open connection");
  if (unopened || /^(SQLITE_(CANTOPEN|READONLY|PERM)|EACCES|EPERM|EROFS|ENOTDIR|EEXIST)/.test(code)) {
    return "Make its folder writable, or set HYDRAFLOW_HOME to one that is.";
  }
  return undefined;
}
