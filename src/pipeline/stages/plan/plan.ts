import type { Gate } from "../../../domain/journal/values.ts";
import { decideGate, needsShaping } from "../../../domain/rules/gate.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import type { Step } from "../../step/step.ts";
import { discover } from "./discover.ts";
import { writePlan } from "./planner.ts";
import { research } from "./research.ts";
import { shape } from "./shape.ts";

/** The helpers journal what they find, and the planner's prompt reads it from there. */
export async function plan(step: Step): Promise<Outcome> {
  const gate = await passGate(step);
  if (gate.research) await research(step);
  const brief = gate.discover ? await discover(step) : undefined;
  if (brief && needsShaping(brief)) await shape(step, brief);
  return writePlan(step, gate);
}

/** A pass keeps its decision. Only before there is a plan can it widen, as when failure has escalated the issue. */
async function passGate(step: Step): Promise<Gate> {
  const { gate: kept, planned, start } = step.state.pass;
  const gate = decideGate({ ...step.state.understanding, labels: step.state.labels }, step.settings);
  const widens = kept && !planned && (gate.research > kept.research || gate.discover > kept.discover);
  if (kept && !widens) return kept;
  await step.append({ type: "gated", gate, pass: start });
  return gate;
}
