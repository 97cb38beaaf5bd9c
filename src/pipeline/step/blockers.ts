import { headOf } from "../../domain/journal/state.ts";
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
  const { all, open, outside, stuck } = await readBlockers(pipeline, step.number, step.state);
  if (all.length === 0) return;
  if (stuck) {
    step.ask({ cause: "blocker", key: stuck.key, detail: stuck.detail }, `**${stuck.detail}**`);
    await step.append({ type: "blockers_cleared", blockers: { [stuck.blocker]: "waived" } });
    return awaitBlockers(pipeline, step);
  }
  if (open.length === 0) {
    await step.append({ type: "blockers_cleared", blockers: Object.fromEntries(all.map((name) => [name, "done"])) });
    // One may have merged since this step last looked at the base.
    await step.fetchAgain();
    return;
  }

  const names = firstFew(open, NAMES_SHOWN);
  const { place, pass, change, runs } = step.state;
  const hasPlanned =
    place === "plan" ? runs.some((run) => run.pass === pass.start && run.role === "plan") : place === "implement";
  // Work that has been paid for is kept instead, and is checked together with the blocker's before it merges.
  if (hasPlanned && !headOf(change)) {
    await step.record({ type: "plan_outdated", reason: `The plan was made on a base that lacks ${names}.` });
  }
  const note = outside.length > 0 ? ` Not in the pipeline: ${firstFew(outside, NAMES_SHOWN)}.` : "";
  throw new Halt({
    kind: "wait",
    wait: { for: "dependency", detail: `It is blocked by ${names}.${note}` },
    pollMs: POLL_MS,
  });
}
