import { LastingError, UserError } from "../../src/domain/errors.ts";

/** How the pipeline would treat the error, and the part of its message that a notice shows. */
export function kindOf(error: unknown) {
  if (!(error instanceof UserError)) return `bug: ${error}`;
  return `${error instanceof LastingError ? "lasting" : "passing"}: ${error.message.slice(0, 300)}`;
}

export const failureOf = (work: Promise<unknown>) => work.then(() => "no error", kindOf);
