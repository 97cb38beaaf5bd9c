import { RequestError } from "@agentclientprotocol/sdk";
import { messageOf } from "../../domain/errors.ts";
import type { RunResult } from "../../domain/journal/values.ts";
import { gaveUp, isAboutTheRequest, lasting, type Outage, passing, quoting } from "../outage.ts";
import { QUOTED_LENGTH, shorten } from "../output.ts";

const AUTH_REQUIRED = -32000;

interface Cause {
  /** Gemini CLI gives the provider's HTTP status as the error's code. */
  hasCode?(code: number): boolean;
  /** Other agents use one code for every error, so the message is matched instead. */
  pattern: RegExp;
  outage: Outage;
}

const CAUSES: readonly Cause[] = [
  {
    hasCode: (code: number): boolean => [AUTH_REQUIRED, 401, 403].includes(code),
    pattern:
      /api.key.(is.)?(not.valid|invalid|expired)|invalid.(x-)?api.key|unauthori[sz]ed|authentication|not logged in|invalid_grant|(token|credentials?|login) (has |have |is )?(expired|been revoked)/i,
    outage: lasting("Check the agent's API key or log in.", "It is not signed in, or its key was refused."),
  },
  {
    hasCode: (code: number): boolean => code === 402,
    pattern:
      /credit balance|insufficient.(quota|credit|funds|balance)|spend(ing)?.(cap|limit)|out of credits|billing.(error|account|is not)|payment (required|method)/i,
    outage: lasting("Check the credit and billing of the agent's account.", "It cannot pay for the run."),
  },
  {
    pattern:
      /(account|organi[sz]ation|project|consumer)\b.{0,40}\b(suspended|disabled|deactivated|on.hold)|verify your (account|identity|organi[sz]ation)|verification.required|location is not supported/i,
    outage: lasting("Sign in to the agent's account to see what it needs.", "Its provider will not serve it."),
  },
  {
    hasCode: (code: number): boolean => code === 429,
    pattern: /(rate|usage).limit|too many requests|quota/i,
    outage: passing("The agent's rate or usage limit was reached."),
  },
  {
    hasCode: (code: number): boolean => code === 404,
    pattern: /model.?not.?found|model is not supported/i,
    outage: lasting("Check `model` in the agent's settings.", "Its provider does not offer this model."),
  },
  {
    hasCode: (code: number): boolean => code >= 500 && code < 600,
    pattern: /overloaded|service unavailable|bad gateway|fetch failed|ECONNREFUSED|ENOTFOUND/i,
    outage: passing("The agent's provider is failing or cannot be reached."),
  },
];

/** Classifies a protocol error. These never hold model output, so the model cannot fake an outage. */
export function resultOfError(error: unknown): RunResult {
  if (!(error instanceof RequestError)) {
    return { kind: "failed", reason: `The agent broke the protocol: ${shorten(messageOf(error), QUOTED_LENGTH)}` };
  }
  const details = error.data === undefined ? "" : ` ${JSON.stringify(error.data)}`;
  return resultOfCode(error.code, `${error.message}${details}`);
}

export function resultOfCode(code: number, message: string): RunResult {
  const quoted = shorten(message, QUOTED_LENGTH);
  // Gemini CLI gives 500 to an error that has no status, so that code alone proves nothing.
  const ofRequest = isAboutTheRequest(message);
  const byCode = ofRequest && code === 500 ? undefined : CAUSES.find(({ hasCode }) => hasCode?.(code));
  const cause = byCode ?? (ofRequest ? undefined : CAUSES.find(({ pattern }) => pattern.test(message)));
  return cause ? quoting(cause.outage, quoted) : gaveUp("The agent", quoted);
}
