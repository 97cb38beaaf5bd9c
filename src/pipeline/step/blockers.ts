import type { Event } from "../../domain/journal/events.ts";
import { headOf, type IssueState } from "../../domain/journal/state.ts";
import { firstFew } from "../../domain/text/format.ts";
import { readBlockers } from "../blockers.ts";
import type { Pipeline } from "../pipeline.ts";
import { Halt, type Step } from "./step.ts";

/** A blocker's end wakes the issue. This is for one in another repository, and for a cycle that an edit elsewhere closes. */
const POLL_MS = 300_000;
const NAMES_SHOWN = 10;

export async function awaitBlockers(pipeline: Pipeline, step: Step): Promise<void> {
  // Triage needs no blocker's work, and neither does the answer to a remark while an approval is pending.
  if (step.state.place === "triage" || step.state.place === "hitl") return;
  // Nor does taking a change out again.
  if (step.state.change.revert) return;
  const { all, open, outside, stuck } = await readBlockers(pipeline, step.number, step.state);
  if (stuck) {
    step.ask({ cause: "blocker", key: stuck.key, detail: stuck.detail }, `**${stuck.detail}**`);
    await step.append(cleared(stuck.blockers, "waived"));
    throw new Halt({ kind: "again" });
  }
  if (open.length > 0) {
    if (hasOnlyAPlan(step.state)) await step.record(planLacks(open));
    const note = outside.length > 0 ? ` Not in the pipeline: ${firstFew(outside, NAMES_SHOWN)}.` : "";
    const detail = `It is blocked by ${firstFew(open, NAMES_SHOWN)}.${note}`;
    throw new Halt({ kind: "wait", wait: { for: "dependency", detail }, pollMs: POLL_MS });
  }

  const done = all.filter((name) => !step.state.change.clearedBlockers[name]);
  if (done.length === 0) return;
  // One may have merged since this step, or the planner, last looked at the base.
  const isOutdated = (await step.fetchAgain()).base !== step.state.change.base && hasOnlyAPlan(step.state);
  await step.append(cleared(done, "done"), ...(isOutdated ? [planLacks(done)] : []));
  if (isOutdated) throw new Halt({ kind: "again" });
}

/** Code that has been paid for is kept, and is checked together with the blocker's before it merges. */
function hasOnlyAPlan({ place, pass, change, runs }: IssueState): boolean {
  const hasPlanned = place === "implement" || runs.some((run) => run.pass === pass.start && run.role === "plan");
  return hasPlanned && !headOf(change);
}

function planLacks(names: readonly string[]): Event {
  return { type: "plan_outdated", reason: `The plan was made without the work of ${firstFew(names, NAMES_SHOWN)}.` };
}

function cleared(names: readonly string[], how: "done" | "waived"): Event {
  return { type: "blockers_cleared", blockers: Object.fromEntries(names.map((name) => [name, how])) };
}
