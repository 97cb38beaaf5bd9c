import { z } from "zod";
import { spendOf } from "../rules/spending.ts";
import { isStage, STAGES } from "../rules/stages.ts";
import { reservationOf, ticketOf } from "../train/line.ts";
import { landedSchema } from "./merge-events.ts";
import { hasUnposted, type IssueState } from "./state.ts";
import { HOLD_CAUSES, problemSchema, strings, WAIT_CAUSES } from "./values.ts";

/** One issue at a glance. It is stored beside the journal, so that lists need no fold. */
export const summarySchema = z.object({
  title: z.string(),
  /** False while the title may be an outsider's that no trusted person has seen. */
  vouched: z.boolean().default(true),
  state: z.enum(["open", "closed"]),
  stage: z.enum(STAGES).nullable(),
  labels: z.array(z.string()),
  waiting: z.object({ for: z.enum([...HOLD_CAUSES, ...WAIT_CAUSES]), detail: z.string() }).nullable(),
  /** What holds it up, and perhaps others with it. An error can do so in any stage, beside a hold too. */
  problem: problemSchema.extend({ detail: z.string() }).nullable().default(null),
  /** A role, `setup`, `check` or `merge`. */
  activity: z.object({ what: z.string(), since: z.number() }).nullable(),
  costUsd: z.number().nullable(),
  unpricedTokens: z.number().default(0),
  unpricedRuns: z.number().default(0),
  runs: z.number(),
  /** It has an open pull request of the pipeline's making, or has begun one. */
  holdsPullRequest: z.boolean(),
  /** It is somebody else's pull request. */
  adopted: z.boolean().default(false),
  /** Its merged change is on the way out again. */
  reverting: z.boolean().default(false),
  /** The number of its open pull request. */
  pullRequest: z.number().nullable().default(null),
  /** Set once review has approved it. It is `boarded` while it is in line for the train. */
  approved: z.object({ base: z.string(), boarded: z.boolean() }).nullable().default(null),
  /** The files in which other changes wait for it, since it was sent back over a conflict. */
  reserved: z
    .object({ base: z.string(), conflicts: strings, paths: strings, since: z.number() })
    .nullable()
    .default(null),
  /** Set while the base has its change. */
  landed: landedSchema.nullable().default(null),
  parent: z.number().nullable().default(null),
  children: z.array(z.object({ number: z.number(), state: z.enum(["open", "merged", "closed"]) })).default([]),
  /** The forge's version of the issue, while there is nothing to do until that changes. */
  restsAt: z.string().nullable().default(null),
  startedAt: z.number(),
  updatedAt: z.number(),
  /** Null while the pipeline has anything left to do for it, on the forge too. */
  finishedAt: z.number().nullable(),
});
export type Summary = z.infer<typeof summarySchema>;

export function summarise(state: IssueState): Summary {
  const { stay, change } = state;
  // A failed read may have missed a person's change. Staying unfinished gets the issue read again after a restart.
  const unread = stay.wait?.for === "error" || stay.wait?.for === "forge";
  const settled = !stay.forgeBehind && !hasUnposted(state) && !unread;
  const active = state.finishedAt === undefined;
  const begun = state.place === "implement" && stay.begun === true;
  // One that waits for the base must leave room for the issue that mends it.
  const hasPullRequest = change.pullRequest?.state === "open" && stay.problem?.for !== "base";
  // So must one that waits for a sibling, as after that was reopened.
  const needsSlot = (begun || hasPullRequest) && stay.wait?.for !== "dependency";
  const isHeldUp = stay.problem?.for === "error" ? active || !settled : active && !state.paused;
  const { branches, revert } = change;
  const isApproved = active && branches && state.pass.approved && !revert?.done;
  const cost = spendOf(state.runs);
  return {
    title: state.title,
    vouched: state.unvouched === undefined,
    state: state.open ? "open" : "closed",
    stage: isStage(state.place) ? state.place : null,
    labels: [...state.labels],
    waiting: active ? waitingOf(state) : null,
    problem: (isHeldUp && stay.problem) || null,
    activity: (active && !state.paused && stay.activity) || null,
    costUsd: cost.cost_usd,
    unpricedTokens: cost.unpriced_tokens,
    unpricedRuns: cost.unpriced_runs,
    runs: state.runs.length,
    // An epic may have a pull request from before its split, which must not keep its own children waiting.
    holdsPullRequest: active && state.pass.stage !== "epic" && !state.adopted && needsSlot,
    adopted: state.adopted === true,
    reverting: active && revert !== undefined && !revert.done,
    pullRequest: change.pullRequest?.state === "open" ? change.pullRequest.number : null,
    approved: isApproved ? { base: branches.base, boarded: ticketOf(state) !== undefined } : null,
    reserved: reservationOf(state) ?? null,
    landed: (revert?.done ? undefined : (revert ?? change).landed) ?? null,
    parent: state.parent?.number ?? null,
    children:
      state.epic?.children.flatMap((child) => (child.number ? [{ number: child.number, state: child.state }] : [])) ??
      [],
    restsAt: (settled && stay.restsAt) || null,
    startedAt: state.startedAt,
    updatedAt: state.updatedAt,
    finishedAt: (settled && state.finishedAt) || null,
  };
}

function waitingOf({ place, paused, stay: { hold, wait }, epic }: IssueState): Summary["waiting"] {
  if (wait?.for === "other_installation") return { for: wait.for, detail: wait.detail };
  if (paused && !hold) return { for: "paused", detail: `${paused} paused it. \`/resume\` goes on.` };
  if (place === "epic" && epic) {
    const merged = epic.children.filter((child) => child.state === "merged").length;
    return { for: "children", detail: `${merged} of ${epic.children.length} children have merged.` };
  }
  if (place === "parked") return { for: "author", detail: "It needs facts from its author." };
  if (hold) return { for: hold.cause, detail: hold.detail };
  return wait ? { for: wait.for, detail: wait.detail } : null;
}
