import { z } from "zod";
import { briefSchema, planSchema, roleSchema } from "../answers.ts";
import { proofSchema, trialResultSchema } from "../proof/results.ts";
import { PLACES } from "../rules/stages.ts";
import { CONTEXT_EVENTS } from "./context-events.ts";
import { keptStateSchema } from "./kept-state.ts";
import { MERGE_EVENTS } from "./merge-events.ts";
import { PULL_REQUEST_EVENTS } from "./pull-request-events.ts";
import {
  briefed,
  childState,
  cycle,
  direction,
  event,
  fileChange,
  gate,
  hints,
  hold,
  lineCounts,
  parent,
  pullRequest,
  rerun,
  response,
  runResultSchema,
  strings,
  usageSchema,
  verdict,
  wait,
} from "./values.ts";

// These shapes are stored. A field may be added if it is optional or has a default; anything else needs a migration.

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
    /** The number of the issue or pull request that it is on. Format 1 does not say. */
    on: z.number().optional(),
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
  ...CONTEXT_EVENTS,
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
  ...MERGE_EVENTS,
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
