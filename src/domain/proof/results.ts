import { z } from "zod";

// What the experiments found. These shapes are stored, and the words for each result are public.

const finding = {
  /** The files that it is about. */
  files: z.array(z.string()),
  /** Why it is `unknown`. */
  reason: z.string().optional(),
  /** The end of what the failing command printed. */
  output: z.string().optional(),
};

const newTests = z.object({
  result: z.enum(["fail_without_change", "pass_without_change", "none", "unknown"]),
  ...finding,
});
export type NewTests = z.infer<typeof newTests>;

const oldTests = z.object({ result: z.enum(["untouched", "pass", "fail", "declared", "unknown"]), ...finding });
export type OldTests = z.infer<typeof oldTests>;

export const proofSchema = z.object({
  commit: z.string(),
  /** Identifies the settings and declarations that it went by. */
  fingerprint: z.string(),
  newTests,
  oldTests,
  /** The changed tests and check definitions that the plan declared. */
  declared: z.array(z.string()),
  /** What a person must approve before it merges: for each file, a digest of its path and content. */
  toApprove: z.array(z.string()),
});
export type Proof = z.infer<typeof proofSchema>;

export const trialResultSchema = z.object({
  /** `not_run`: the tests never started, as `setup_command` or the machine failed. */
  outcome: z.enum(["passed", "failed", "not_run"]),
  output: z.string(),
});
export type TrialResult = z.infer<typeof trialResultSchema>;
