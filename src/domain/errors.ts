/** A failure whose message tells the user what is wrong and what to do. It is shown without a stack trace. */
export class UserError extends Error {}

/** Wrong usage or settings: the command exits with status 2. */
export class UsageError extends UserError {}

/** Another worker has claimed the issue since, so this one must stop and write nothing more. */
export class ClaimLost extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
