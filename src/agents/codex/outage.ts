import { z } from "zod";
import { lasting, type Outage, passing, quoting } from "../outage.ts";
import { parseJsonLine, QUOTED_LENGTH, shorten } from "../output.ts";

type Wordings = readonly (readonly [RegExp, Outage])[];

const NO_MODEL = lasting("Check `model` in the agent's settings.", "Codex's provider does not offer this model.");
/** In the server's words. A ChatGPT login gets status 400 for a model that its plan lacks. */
const REFUSED_MODELS: Wordings = [
  [/^The (\S+ model is not supported|(requested )?model \S+ does not exist)/, NO_MODEL],
  [/^The \S+ model requires a newer version/, lasting("Update Codex, or change `model`.", "Codex is too old for it.")],
];

/**
 * Codex's errors have no codes, so they are matched by prefix. The rest of a message may quote the server, which may
 * quote the conversation.
 */
const OUTAGES: Wordings = [
  [
    /^(status 40[13]|Missing environment variable|Your access token|Not logged in)/,
    lasting("Check OPENAI_API_KEY or run `codex login`.", "Codex is not signed in, or its key was refused."),
  ],
  [
    /^(status 402|Quota exceeded|To use Codex with your|Your workspace is out of credits)/,
    lasting("Check the Codex account's credit and billing.", "It cannot pay for the run."),
  ],
  [/^You hit your spend cap/, lasting("Raise the spend cap of the ChatGPT workspace.", "Codex has reached it.")],
  [/^status 404/, NO_MODEL],
  ...REFUSED_MODELS,
  [/^(status 429|You.ve hit your|rate limit)/i, passing("Codex's rate or usage limit was reached.")],
  [
    /^(status (408|5\d\d)|We.re currently experiencing|Selected model is at capacity|Policy-restricted capacity)/,
    passing("Codex's service is failing or overloaded."),
  ],
  [
    /^(Connection failed|stream disconnected|request timed out|Error while reading the server response)/,
    passing("Codex's service cannot be reached."),
  ],
];

const STATUS_PREFIX = /^(unexpected status|exceeded retry limit, last status:)/;
/** Codex reports a reply that the provider cut short as a lost connection. */
const CUT_SHORT = /^stream disconnected before completion: Incomplete response/;
const MINUTE_MS = 60_000;

/** For status 400, Codex gives the server's reply as it came. */
const bodySchema = z.union([
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
]);

/** The outage that a CLI error describes, or undefined for any other error. */
export function outageOf(error: string, now: number): Outage | undefined {
  if (CUT_SHORT.test(error)) return undefined;
  const reply = parseJsonLine(bodySchema, error);
  const message = reply ?? error;
  const outage = (reply === undefined ? OUTAGES : REFUSED_MODELS).find(([pattern]) =>
    pattern.test(message.replace(STATUS_PREFIX, "status")),
  )?.[1];
  if (outage === undefined) return undefined;
  return { ...quoting(outage, shorten(message, QUOTED_LENGTH)), resetAt: resetTime(message, now) };
}

/** Parses "try again in 20s", "at 3:05 PM" or "at Jan 2nd, 2027 3:05 PM". Codex prints local time. */
function resetTime(message: string, now: number): number | undefined {
  const seconds = /try again in (\d+(?:\.\d+)?) ?s/i.exec(message)?.[1];
  if (seconds) return Math.round(now + Number(seconds) * 1000);
  const [, day, year, time] = /try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const stated = Date.parse(`${day ? `${day} ${year}` : new Date(now).toDateString()} ${time}`);
  // The seconds are cut off, so the limit may hold until the end of that minute.
  return time === undefined || Number.isNaN(stated) ? undefined : stated + MINUTE_MS;
}
