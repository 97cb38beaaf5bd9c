import { z } from "zod";
import { PROBLEM_CAUSES } from "./journal/values.ts";

// What belongs to no issue's journal, and is shared by all the processes of an installation. These shapes are stored.

/** Whether one commit of a base passes one kind of check. */
const verdict = z.object({
  passed: z.boolean(),
  output: z.string(),
  at: z.number(),
  /** For a red base: how many times in a row it was found so, and when to check it again. */
  strikes: z.number(),
  recheckAt: z.number(),
  /** The ids of the forge's failed checks that were then started again. */
  rerunning: z.array(z.string()).optional(),
  /** When it last turned green. */
  recoveredAt: z.number().optional(),
});
export type BaseVerdict = z.infer<typeof verdict>;
export type BaseResult = Pick<BaseVerdict, "passed" | "output" | "rerunning">;

/** A problem that is no one issue's, such as a provider that refuses runs or a repository that cannot be read. */
const outage = z.object({
  for: z.enum(PROBLEM_CAUSES),
  scope: z.string(),
  repo: z.string(),
  detail: z.string(),
  /** Set where it may be only this model that the provider refuses. */
  model: z.string().optional(),
  /** The failures in a row, and the time of the first. */
  count: z.number(),
  since: z.number(),
  nextTry: z.number(),
  /** From when it needs a person, if that is before the next try. */
  dueAt: z.number().optional(),
});
export type Outage = z.infer<typeof outage>;

/** The last try at telling `notify_url` of a problem. */
const notice = z.object({ sent: z.boolean(), tries: z.number(), at: z.number() });

/** A repository's settings that every process of a fleet must agree on, each as text. */
const policy = z.record(z.string(), z.string());
export type Policy = z.infer<typeof policy>;

export const RECORD_SCHEMAS = { verdicts: verdict, outages: outage, notices: notice, policies: policy };
export type SharedRecords = { [Kind in keyof typeof RECORD_SCHEMAS]: z.infer<(typeof RECORD_SCHEMAS)[Kind]> };
