import { UserError } from "../domain/errors.ts";

/** No whole answer came, so the server may or may not have acted. The message is the cause, without credentials. */
export class NoAnswer extends Error {}

/** The request used up its time limit. */
export class TimedOut extends NoAnswer {}

/** The server refused for its rate limit and did nothing, so even a write can be sent again. */
export class RateLimited extends UserError {}

/** The stop signal ended a request or a wait. The name is the one that `isAbort` looks for. */
export class Stopped extends UserError {
  override readonly name = "AbortError";

  constructor(reason: unknown) {
    const timedOut = reason instanceof Error && reason.name === "TimeoutError";
    super(`Stopped while waiting for the forge${timedOut ? ", which took too long" : ""}. Run the command again.`);
  }
}
