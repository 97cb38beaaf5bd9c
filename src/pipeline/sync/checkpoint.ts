import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { z } from "zod";
import { roleSchema } from "../../domain/answers.ts";
import { keptStateSchema } from "../../domain/journal/kept-state.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { type RunResult, runResultSchema, usageSchema } from "../../domain/journal/values.ts";
import { checkpointIn } from "../../domain/text/posting.ts";

// A status comment ends with a hidden checkpoint, from which the issue goes on if its journal is lost. The shape is stored.

/** Leaves 25,000 characters of the comment to the text that people read. */
const MAX_LENGTH = 40_000;
const MAX_DECODED_BYTES = 4_000_000;

const checkpointSchema = z.object({
  startedAt: z.number(),
  /** The digest of the title and body that prompts use, and of each outsider's reply that they quote. */
  text: z.string(),
  replies: z.array(z.string()),
  kept: keptStateSchema,
  runs: z.array(
    z.object({
      key: z.string(),
      role: roleSchema,
      agent: z.string(),
      startedAt: z.number(),
      end: z.object({ at: z.number(), result: runResultSchema, usage: usageSchema, guidance: z.number() }).optional(),
    }),
  ),
  /** Runs from this one on keep their answers, so that the pass reaches the same question again, and at no cost. */
  firstRun: z.number(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** The whole checkpoint or, if that is too long for a comment, the part that bounds spending. */
export function encodeCheckpoint(state: IssueState): string | undefined {
  const whole = encode(state);
  if (whole.length <= MAX_LENGTH) return whole;
  const short = encode(withoutAgentsText(state));
  return short.length <= MAX_LENGTH ? short : undefined;
}

/** Undefined if the comment has none, or one that has been damaged. */
export function decodeCheckpoint(comment: string): Checkpoint | undefined {
  try {
    const packed = Buffer.from(checkpointIn(comment) ?? "", "base64");
    return checkpointSchema.parse(
      JSON.parse(inflateRawSync(packed, { maxOutputLength: MAX_DECODED_BYTES }).toString()),
    );
  } catch {
    return undefined;
  }
}

/** Whether something has been spent, on an agent or on CI, that the comment's checkpoint does not show. */
export function lacksSpending(comment: string, { runs, change }: IssueState): boolean {
  const posted = decodeCheckpoint(comment);
  const lastEnded = (posted?.runs ?? []).findLastIndex(({ end }) => end);
  return (
    lastEnded < runs.findLastIndex(({ end }) => end) || (posted?.kept.change.reruns.length ?? 0) < change.reruns.length
  );
}

/** The id of the latest comment that has had its effect. */
export function lastHandled({ forge }: IssueState): number {
  return Math.max(forge.handledUpTo, ...forge.seenComments);
}

export function textDigest({ title, body }: { title: string; body: string }): string {
  return digest([title, body]);
}

export function replyDigest({ id, body }: { id: number; body: string }): string {
  return digest([id, body]);
}

function digest(parts: readonly unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url");
}

function encode(state: IssueState): string {
  const { runs, pass, forge, startedAt } = state;
  // A review is never taken from a checkpoint, so its answer is left out.
  const firstRun = 1 + runs.filter((run) => run.pass !== pass.start || pass.stage === "review").length;
  // Parsing drops every field that the schema does not name, so the schema alone says what is published.
  const checkpoint = checkpointSchema.parse({
    ...{ startedAt, firstRun, text: textDigest(state) },
    replies: state.comments.filter(({ outsider }) => outsider).map(replyDigest),
    kept: { ...state, forge: { ...forge, handledUpTo: lastHandled(state) } },
    runs: runs.map(({ end, ...run }) =>
      run.run >= firstRun ? { ...run, end } : { ...run, key: "", end: end && { ...end, result: kindOnly(end.result) } },
    ),
  });
  return deflateRawSync(JSON.stringify(checkpoint)).toString("base64");
}

function kindOnly({ kind }: RunResult): RunResult {
  return kind === "answer" ? { kind, answer: null } : { kind, reason: "" };
}

/** No run belongs to the pass any more, so their answers go too. Whatever a person says then starts the stage over. */
function withoutAgentsText(state: IssueState): IssueState {
  const { hints, declaredTests } = state.understanding;
  const { hold } = state.stay;
  return {
    ...state,
    // Were `declaredTests` unset, the next plan could declare any test. Empty, it can declare none.
    understanding: { hints, declaredTests: declaredTests && [], questions: [], routeBacks: [], answeredFeedback: [] },
    planning: { missingHelp: [] },
    forge: { ...state.forge, outbox: [], replies: [] },
    pass: { ...state.pass, start: Number.MAX_SAFE_INTEGER, failures: [], responses: {} },
    stay: { ...state.stay, hold: hold && { ...hold, afresh: true } },
  };
}
