import { RequestError } from "@agentclientprotocol/sdk";
import { messageOf } from "../../domain/errors.ts";
import type { RunResult } from "../../domain/journal/events.ts";
import { QUOTED_LENGTH, shorten } from "../output.ts";

const AUTH_REQUIRED = -32000;

interface Outage {
  /** Gemini CLI gives the provider's HTTP status as the error's code. */
  hasCode(code: number): boolean;
  /** Other agents use one code for every error, so the message is matched instead. */
  pattern: RegExp;
  advice: string;
}

const OUTAGES: readonly Outage[] = [
  {
    hasCode: (code: number): boolean => [AUTH_REQUIRED, 401, 403].includes(code),
    pattern: /api.key.(is.)?(not.valid|invalid|expired)|invalid.(x-)?api.key|unauthori[sz]ed|authentication/i,
    advice: "The agent is not signed in, or its key was refused. Check its API key or log in.",
  },
  {
    hasCode: (code: number): boolean => code === 402,
    pattern: /credit balance|insufficient.(quota|credit|funds)/i,
    advice: "The agent's account cannot pay for the run. Check its credit and billing.",
  },
  {
    hasCode: (code: number): boolean => code === 429,
    pattern: /(rate|usage).limit|too many requests|quota/i,
    advice: "The agent's rate or usage limit was reached.",
  },
  {
    hasCode: (code: number): boolean => code === 404,
    pattern: /model.?not.?found/i,
    advice: "The agent's provider does not offer this model. Check `model` in the agent's settings.",
  },
  {
    hasCode: (code: number): boolean => code >= 500 && code < 600,
    pattern: /overloaded|service unavailable|bad gateway|fetch failed|ECONNREFUSED|ENOTFOUND/i,
    advice: "The agent's provider is failing or cannot be reached.",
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
  const outage = OUTAGES.find(({ hasCode }) => hasCode(code)) ?? OUTAGES.find(({ pattern }) => pattern.test(message));
  if (outage) return { kind: "unavailable", reason: `${outage.advice} ${quoted}` };
  return { kind: "failed", reason: `The agent gave up: ${quoted}` };
}
