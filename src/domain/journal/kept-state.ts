import { z } from "zod";
import { childSchema, planSchema } from "../answers.ts";
import { PLACES } from "../rules/stages.ts";
import { clearedBlockersSchema, lessonSchema } from "./context-events.ts";
import { revertSchema } from "./merge-events.ts";
import { agentEditSchema, replySchema, shownTextSchema, wordsSchema } from "./pull-request-events.ts";
import {
  briefed,
  childState,
  cycle,
  direction,
  gate,
  hints,
  hold,
  parent,
  pullRequest,
  question,
  rerun,
  response,
  strings,
} from "./values.ts";

/**
 * The part of `IssueState` that outlives a lost journal. It has no check and no review, so those are made again.
 * All of it is published in the status comment.
 */
export const keptStateSchema = z.object({
  place: z.enum(PLACES),
  moves: z.number(),
  merges: z.number(),
  labels: strings,
  settingLabels: strings.default([]),
  labelBase: z.string().optional(),
  open: z.boolean(),
  reopened: z.boolean(),
  adopted: z.boolean().optional(),
  owner: z.string().optional(),
  paused: z.string().optional(),
  unvouched: z.number().optional(),
  allowanceFrom: z.object({ runs: z.number(), costUsd: z.number() }),
  branchHeads: strings,
  epic: z
    .object({
      id: z.string(),
      summary: z.string(),
      labels: strings.optional(),
      children: z.array(
        childSchema.extend({ triedAt: z.number().optional(), number: z.number().optional(), state: childState }),
      ),
    })
    .optional(),
  parent: parent.extend({ brief: briefed.optional(), direction: direction.optional() }).optional(),
  understanding: z.object({
    hints: hints.optional(),
    findings: z.string().optional(),
    brief: briefed.optional(),
    direction: direction.optional(),
    outdated: z.boolean().optional(),
    questions: z.array(z.object({ pass: z.number(), key: z.string(), question, answered: z.boolean() })),
    routeBacks: strings,
    declaredTests: strings.optional(),
    feedback: z.object({ cycle, text: z.string() }).optional(),
  }),
  planning: z.object({
    gate: gate.optional(),
    plan: z.object({ plan: planSchema, concerns: strings, described: wordsSchema.optional() }).optional(),
    outdated: z.string().optional(),
  }),
  change: z.object({
    branches: z.object({ base: z.string(), head: z.string() }).optional(),
    retargetedAt: z.number().optional(),
    base: z.string().optional(),
    bases: strings,
    unpushed: z.object({
      commit: z.string().optional(),
      builtOn: z.string().optional(),
      replaces: z.string().optional(),
      conflicts: strings,
      formerBase: z.string().optional(),
    }),
    pushed: z.object({ commit: z.string(), title: z.string(), summary: z.string() }).optional(),
    pullRequest: pullRequest.extend({ since: z.number() }).optional(),
    reruns: z.array(rerun.extend({ at: z.number() })),
    handledRemarks: strings.default([]),
    deferredRemarks: strings.default([]),
    shown: shownTextSchema.optional(),
    agentEdits: z.array(agentEditSchema).default([]),
    mergeRequests: strings,
    inQueue: z.boolean().optional(),
    revert: revertSchema.optional(),
    clearedBlockers: clearedBlockersSchema.default({}),
  }),
  rounds: z.object({ cycles: z.record(cycle, z.number()), queued: strings }),
  pass: z.object({
    stage: z.enum(PLACES),
    start: z.number(),
    failures: z.array(z.object({ reason: z.string() })),
    catchUpConflicts: z.number(),
    responses: z.record(z.string(), response),
    gate: gate.optional(),
    planned: z.boolean().optional(),
  }),
  stay: z.object({
    hold: hold.extend({ notice: z.string().optional(), commentId: z.number().optional() }).optional(),
    attemptsUsed: z.number(),
    forgeBehind: z.boolean(),
    movedFrom: z.enum(PLACES).optional(),
    closeAs: z.enum(["completed", "not_planned"]).optional(),
    reopens: z.boolean().optional(),
  }),
  forge: z.object({
    cursor: z.number(),
    handledUpTo: z.number(),
    outbox: z.array(z.object({ key: z.string(), text: z.string() })),
    replies: z.array(replySchema.extend({ key: z.string(), pullRequest: z.number() })).default([]),
    lessons: z.array(lessonSchema.extend({ key: z.string(), triedAt: z.number().optional() })).default([]),
  }),
});
export type KeptState = z.infer<typeof keptStateSchema>;
