import { z } from "zod";
import { trainCheckSchema } from "./journal/merge-events.ts";
import { PROBLEM_CAUSES, suspectSchema } from "./journal/values.ts";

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
  suspects: z.array(suspectSchema).optional(),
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

/** A stack that begins with this head has passed on this base. `fingerprint` is that of the head's ticket. */
const pass = z.object({ head: z.string(), base: z.string(), fingerprint: z.string() });
export type TrainPass = z.infer<typeof pass>;

/** The merge train of one base. Who is in line for it is in the issues' journals. */
const train = z.object({
  repo: z.string(),
  base: z.string(),
  /** The issues that were last stacked, from the base up. */
  batch: z.array(z.number()),
  /** The latest checks, oldest first. `key` identifies the files and the commands, and `refused` is what `network.allow` lacked. */
  checks: z.array(trainCheckSchema.extend({ key: z.string(), refused: z.array(z.string()).optional() })),
  checking: z.object({ issues: z.array(z.number()), since: z.number() }).optional(),
  /** The one issue that may merge. With `passed`, it needs no check of its own. */
  turn: z
    .object({
      issue: z.number(),
      since: z.number(),
      passed: pass.optional(),
    })
    .optional(),
  /** A batch began to land one by one on this commit, with this issue. Until that is settled, the tip may be unchecked. */
  landing: z.object({ from: z.string(), issue: z.number() }).optional(),
  /** The tip that such a landing left, while it fails its check. */
  redTip: z.object({ commit: z.string(), issue: z.number() }).optional(),
});
export type Train = z.infer<typeof train>;

export const RECORD_SCHEMAS = { verdicts: verdict, outages: outage, notices: notice, policies: policy, trains: train };
export type SharedRecords = { [Kind in keyof typeof RECORD_SCHEMAS]: z.infer<(typeof RECORD_SCHEMAS)[Kind]> };
