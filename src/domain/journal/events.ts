import { z } from "zod";
import { briefSchema, childSchema, optionSchema, planSchema, roleSchema } from "../answers.ts";
import { proofSchema, trialResultSchema } from "../proof/results.ts";
import { PLACES } from "../rules/stages.ts";
import { event } from "./event.ts";
import {
  agentEditSchema,
  PULL_REQUEST_EVENTS,
  replySchema,
  shownTextSchema,
  wordsSchema,
} from "./pull-request-events.ts";

// These shapes are stored. A field may be added if it is optional or has a default; anything else needs a migration.

const strings = z.array(z.string());

/** Why an issue is in `hitl`. `status` gives these words, and each has a row in `people/holds.ts`. */
export const HOLD_CAUSES = [
  "choice",
  "answer",
  "plan_approval",
  "merge_approval",
  "unchecked_approval",
  "protected_approval",
  "text_approval",
  "test_approval",
  "failure",
  "cap",
  "abort",
  "child",
  "person",
] as const;

/** What else an issue can wait for, while it keeps its stage. */
export const WAIT_CAUSES = [
  "author",
  "retry",
  "provider",
  "setup",
  "budget",
  "paused",
  "global_pause",
  "pull_request_slot",
  "dependency",
  "children",
  "checks",
  "merge",
  "other_installation",
  "forge",
  "error",
  "base",
] as const;

/** What can hold up many issues at once. The inbox lists each such problem once. */
export const PROBLEM_CAUSES = ["error", "forge", "provider", "setup", "base", "budget"] as const;

const question = z.object({ text: z.string(), options: z.array(optionSchema), recommended: z.number() });
export type Question = z.infer<typeof question>;

const hold = z.object({
  cause: z.enum(HOLD_CAUSES),
  /** Names the request within its pass, so that the step finds the response when it runs again. */
  key: z.string(),
  detail: z.string(),
  question: question.optional(),
  /** When the pipeline stops waiting and goes on by itself. */
  until: z.number().optional(),
  /** Going on starts the stage over, since its finished runs would only lead back here. */
  afresh: z.boolean().optional(),
});
export type Hold = z.infer<typeof hold>;

const response = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("choice"), option: z.number() }),
  z.object({ kind: z.literal("reply"), text: z.string() }),
  z.object({ kind: z.literal("approval") }),
  z.object({ kind: z.literal("proceed") }),
  z.object({ kind: z.literal("timeout") }),
]);
export type Response = z.infer<typeof response>;

export const problemSchema = z.object({
  for: z.enum(PROBLEM_CAUSES),
  /** The same for every issue that it holds up. */
  scope: z.string(),
  needsPerson: z.boolean(),
});
export type Problem = z.infer<typeof problemSchema>;

const wait = z.object({
  for: z.enum(WAIT_CAUSES),
  detail: z.string(),
  until: z.number().optional(),
  problem: problemSchema.optional(),
});
export type Wait = z.infer<typeof wait>;

/** The bounded loops that send an issue backwards. */
const cycle = z.enum(["review", "check", "conflict", "route_back"]);
export type Cycle = z.infer<typeof cycle>;

export const usageSchema = z.object({
  costUsd: z.number().optional(),
  inputTokens: z.number().optional(),
  /** How many of the input tokens came from a cache. */
  cachedInputTokens: z.number().optional(),
  outputTokens: z.number().optional(),
});
/** What an agent reported. A missing figure is unknown, not zero. */
export type Usage = z.infer<typeof usageSchema>;

export const runResultSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("answer"), answer: z.unknown() }),
  z.object({ kind: z.literal("failed"), reason: z.string() }),
  z.object({
    kind: z.literal("unavailable"),
    reason: z.string(),
    resetAt: z.number().optional(),
    /** Only a person can end it, as with an expired login. The reason then says how. */
    lasting: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("stopped") }),
]);
export type RunResult = z.infer<typeof runResultSchema>;

const gate = z.object({ research: z.boolean(), discover: z.boolean(), reasons: strings });
export type Gate = z.infer<typeof gate>;

const hints = z.object({ clarityScore: z.number().optional(), needsDiscovery: z.boolean(), reason: z.string() });
export type Hints = z.infer<typeof hints>;

const direction = z.object({
  text: z.string(),
  source: z.enum(["choice", "reply", "agent", "timeout", "proceed", "turns"]),
});
export type Direction = z.infer<typeof direction>;

const childState = z.enum(["open", "merged", "closed"]);
export type ChildState = z.infer<typeof childState>;

const parent = z.object({ number: z.number(), title: z.string(), summary: z.string(), dependsOn: z.array(z.number()) });
export type Parent = z.infer<typeof parent>;

const verdict = z.object({ author: z.string(), approves: z.boolean(), commit: z.string() });
export type Verdict = z.infer<typeof verdict>;

const rerun = event("rerun", {
  commit: z.string(),
  checks: z.array(z.object({ id: z.string(), name: z.string() })),
  /** They had failed for a red base, or never started, so a pass shows no flake. */
  afterBase: z.boolean().optional(),
});

const lineCounts = { added: z.number(), removed: z.number() };
const fileChange = z.object({ path: z.string(), ...lineCounts, binary: z.boolean() });
export type FileChange = z.infer<typeof fileChange>;

const briefed = z.object({ brief: briefSchema, openFindings: strings });
const pullRequest = z.object({ number: z.number(), state: z.enum(["open", "merged", "closed"]), head: z.string() });

/**
 * The part of `IssueState` that outlives a lost journal. It has no check and no review, so those are made again.
 * All of it is published in the status comment.
 */
export const keptStateSchema = z.object({
  place: z.enum(PLACES),
  moves: z.number(),
  merges: z.number(),
  labels: strings,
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
  }),
  forge: z.object({
    cursor: z.number(),
    handledUpTo: z.number(),
    outbox: z.array(z.object({ key: z.string(), text: z.string() })),
    replies: z.array(replySchema.extend({ key: z.string(), pullRequest: z.number() })).default([]),
  }),
});
export type KeptState = z.infer<typeof keptStateSchema>;

export const eventSchema = z.discriminatedUnion("type", [
  // What was read from the forge.
  event("recorded", { title: z.string(), body: z.string(), author: z.string() }),
  event("observed", { cursor: z.number(), labels: strings, open: z.boolean() }),
  event("reopened", { actor: z.string() }),
  /** A trusted person's comment, or with `outsider` an untrusted author's reply to their parked issue. */
  event("heard", {
    id: z.number(),
    author: z.string(),
    body: z.string(),
    outsider: z.boolean().optional(),
    /** Names a directive in a review or a line comment. Those have ids of another sequence, so `id` is then 0. */
    key: z.string().optional(),
    /** It was a directive that was carried out, or the answer to a request. Any other comment is only context. */
    followed: z.boolean().optional(),
    /** Why its directive was not carried out. */
    refusal: z.string().optional(),
  }),
  event("vouched", { vouched: z.boolean() }),
  event("verdicts", { verdicts: z.array(verdict) }),
  /** Nothing is left to do until the forge's version of the issue differs from this. */
  event("rested", { version: z.string() }),
  event("ignored", { id: z.number() }),
  /** The journal was lost or out of date, and goes on from the status comment's checkpoint. */
  event("restored", {
    kept: keptStateSchema,
    /** The first run whose answer the pass may replay. */
    firstRun: z.number(),
    /** The comment that asks, where the issue waits for a person. */
    request: z.string().optional(),
    /** The title or body is no longer the checkpoint's. */
    edited: z.boolean().optional(),
  }),

  // What people said.
  event("paused", { by: z.string() }),
  event("unpaused", { by: z.string() }),

  // Where the issue goes.
  event("moved", {
    to: z.enum(PLACES),
    reason: z.string(),
    /** The person who moved it; absent when the pipeline did. */
    by: z.string().optional(),
    cycle: cycle.optional(),
    hold: hold.optional(),
    response: response.optional(),
    /** Start the stage over, even where the issue only returns to it. */
    afresh: z.boolean().optional(),
  }),
  event("waiting", {
    wait,
    /** Set for an error. One in a step is not over just because the forge can be read. A `repeat` is no news. */
    error: z.object({ lasting: z.boolean(), inStep: z.boolean(), repeat: z.boolean() }).optional(),
  }),
  /** What ended in an error has now worked. */
  event("recovered", {}),
  event("began", { activity: z.enum(["implement", "setup", "check"]) }),
  /** A step ended, or its process died, in the middle of an activity. */
  event("idle", {}),

  // Agent runs.
  event("run_started", {
    run: z.number(),
    key: z.string(),
    role: roleSchema,
    agent: z.string(),
    /** The role's own agent was paused, so this is its fallback. */
    fallback: z.boolean().optional(),
    base: z.string(),
    machine: z.string().optional(),
    /** The revision of the text and comments in its prompt. Where absent, the one at this event. */
    revision: z.number().optional(),
    /** The keys of the remarks that were open when its prompt was written. */
    remarks: strings.optional(),
  }),
  event("run_finished", {
    run: z.number(),
    result: runResultSchema,
    usage: usageSchema,
    commit: z.string().optional(),
    /** How many `/steer`s the run was given. Where absent, all that came before this event. */
    guidance: z.number().optional(),
  }),
  event("attempt_failed", { reason: z.string(), output: z.string().optional() }),

  // Planning.
  event("hinted", { hints }),
  event("gated", { gate, pass: z.number() }),
  /** A helper that the gate could not foresee: the planner asked for discovery, or the brief called for shaping. */
  event("gate_widened", { helper: z.enum(["discover", "shape"]), reason: z.string() }),
  event("researched", { findings: z.string() }),
  event("briefed", briefed.shape),
  event("directed", { direction }),
  event("helper_failed", { helper: z.string(), reason: z.string() }),
  event("planned", { plan: planSchema, concerns: strings }),

  // Epics.
  event("split", { plan: planSchema }),
  event("filing", { index: z.number() }),
  event("child", { index: z.number(), number: z.number(), state: childState }),
  event("adopted", {
    parent,
    owner: z.string().optional(),
    brief: briefSchema.optional(),
    direction: direction.optional(),
  }),

  // The change. Each effect is journalled before it is made, with the exact commit.
  event("branched", { base: z.string(), head: z.string() }),
  event("checked", {
    /** For people to read. It may have been redacted. */
    command: z.string(),
    commit: z.string(),
    /** Set where the check ran on a trial merge of `commit` with this base. */
    base: z.string().optional(),
    passed: z.boolean(),
    /** Identifies the commands that ran. A check of format 1 has none, and is not relied on: it ran in a used folder. */
    fingerprint: z.string().optional(),
    /** `commit` is the base, checked to see whether a failure is the change's fault. */
    ofBase: z.boolean().optional(),
    /** It passed only on a rerun. */
    flaky: z.boolean().optional(),
    /** The end of what it printed if it failed or, if it is flaky, of the failure before. */
    output: z.string().optional(),
  }),
  /** One run of one of proof's trials. `key` identifies its files and commands. */
  event("tried", {
    key: z.string(),
    purpose: z.enum(["new_tests", "old_tests", "control"]),
    ...trialResultSchema.shape,
  }),
  event("proved", proofSchema.shape),
  /** `proof` has been turned off, so the last one is no longer kept up to date. */
  event("proof_dropped", {}),
  /** `commit` fails, and so does `base`. `checks` names the forge's that do; without it, `check_command` does. */
  event("base_failed", { commit: z.string(), base: z.string(), output: z.string(), checks: strings.optional() }),
  /** `commit` is the unpushed work, moved from a red base onto this later one. */
  event("caught_up", { commit: z.string(), base: z.string(), conflicts: strings }),
  event("sharing", { commit: z.string() }),
  /** Git could not merge these files by itself, in what the implementer was given. */
  event("conflicted", { paths: strings }),
  /** The base was rewritten, and `commit` is the work on the new one. It replaces what `branch` holds. */
  event("replayed", { commit: z.string(), base: z.string(), branch: z.string().optional() }),
  event("feedback", { cycle, text: z.string() }),
  event("pushing", { commit: z.string(), title: z.string(), summary: z.string() }),
  event("pull_request", pullRequest.shape),
  event("approved", {
    commit: z.string(),
    mergeBase: z.string(),
    summary: z.string(),
    /** How many `/steer`s the reviewer was given. Where absent, as many as the last run. */
    guidance: z.number().optional(),
  }),
  /** The size of the change at this commit, for whoever is asked to approve it. `largest` may leave files out. */
  event("measured", {
    commit: z.string(),
    base: z.string(),
    files: z.number(),
    ...lineCounts,
    largest: z.array(fileChange),
  }),
  /** The forge's checks on this commit, by name. `doubt` says why they do not show that it has passed. */
  event("forge_checked", { commit: z.string(), passed: strings, ignored: strings, doubt: z.string().optional() }),
  event("superseded", { head: z.string() }),
  rerun,
  /** These checks of the forge passed on a rerun. */
  event("flaked", { commit: z.string(), checks: strings }),
  event("updating", { commit: z.string(), base: z.string().optional(), empty: z.boolean().optional() }),
  event("merging", { commit: z.string() }),
  event("queued", { commit: z.string() }),
  event("dequeued", {}),
  ...PULL_REQUEST_EVENTS,

  // Making the forge match.
  /** A comment to post. An `aside` is a reply to a directive; any other says why the issue has just moved. */
  event("notice", { text: z.string(), aside: z.boolean().optional() }),
  event("notified", { need: z.string(), sent: z.boolean() }),
  /** A stalled worker may add this label later. It must not be mistaken for a person's edit. */
  event("label_in_doubt", { label: z.string(), by: z.string(), until: z.number() }),
  event("posting", { key: z.string() }),
  event("posted", { key: z.string(), id: z.number() }),
  /** Writes that the forge has confirmed. A read that lacks them is stale. */
  event("matched", { labels: strings, open: z.boolean() }),
]);

export type Event = z.infer<typeof eventSchema>;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** An event in its place in one issue's journal. `seq` counts from 1. */
export interface Entry {
  seq: number;
  at: number;
  event: Event;
}
