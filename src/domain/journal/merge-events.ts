import { z } from "zod";
import { event, strings } from "./values.ts";

// The events of waiting in line to merge, and of taking a merged change out again. They are stored.

/** All that the train needs to land a change that has met every condition but the check with the base. */
const ticket = z.object({
  head: z.string(),
  pullRequest: z.number(),
  title: z.string(),
  message: z.string(),
  /** Identifies the text and the settings under which it met them. */
  fingerprint: z.string(),
  /** It only waits for its turn, and shares no check. */
  alone: z.boolean(),
});
export type Ticket = z.infer<typeof ticket>;

/** One run of `check_command` on a stack of these issues' changes. With none, it ran on the base itself. */
export const trainCheckSchema = z.object({
  /** Grows with each check of a base's train. */
  id: z.number(),
  issues: z.array(z.number()),
  passed: z.boolean(),
  /** It passed only on a rerun. */
  flaky: z.boolean().optional(),
});

/** The commit that merged a change, and the issues that it was last checked together with. */
export const landedSchema = z.object({ commit: z.string(), with: z.array(z.number()) });
export type Landed = z.infer<typeof landedSchema>;

const revertRequest = z.object({
  by: z.string(),
  why: z.string(),
  /** The merged pull request, its title and its head. */
  pullRequest: z.number(),
  title: z.string(),
  head: z.string(),
  landed: landedSchema.optional(),
  /** The last commit of the base that it was compared with. */
  base: z.string(),
  /** Someone pushed to it after that, so the head may hold later commits of the base. */
  wasPushedTo: z.boolean(),
  /** How many `/steer`s the issue had by then. */
  guidance: z.number(),
});
export type RevertRequest = z.infer<typeof revertRequest>;

export const revertSchema = revertRequest.extend({
  /** The commit that is taken out, and the files that this changes, once the revert is built. */
  of: z.string().optional(),
  files: strings.optional(),
  /** It has conflicts, or is no longer only what git made. */
  needsReview: z.boolean().optional(),
  /** The base no longer has the change. */
  done: z.boolean().optional(),
});
export type Revert = z.infer<typeof revertSchema>;

export const MERGE_EVENTS = [
  event("boarded", { ticket }),
  /** A copy of a check that the train ran with this change in its stack. */
  event("train_checked", trainCheckSchema.shape),
  /** It is sent back over a conflict, and others wait until it has merged. `paths` are all that it changes. */
  event("files_reserved", { conflicts: strings, paths: strings }),
  /** The commit that the pull request's merge put on the base. */
  event("landed", { commit: z.string() }),

  event("revert_asked", { request: revertRequest }),
  /** `commit` undoes `of` on top of `base`. It replaces what `branch` holds. */
  event("revert_built", {
    commit: z.string(),
    of: z.string(),
    base: z.string(),
    branch: z.string().optional(),
    files: strings,
    conflicts: strings,
  }),
  event("reverted", {}),
] as const;
