import type { Brief } from "../answers.ts";
import type { IssueState, Understanding } from "../journal/state.ts";
import type { Gate } from "../journal/values.ts";
import { epicChildLabel, hasLabel } from "../labels.ts";
import type { Settings } from "../settings.ts";

export type GateInput = Pick<Understanding, "hints" | "routeBacks"> & Pick<IssueState, "labels">;

/** The planner's gate: whether to plan at once, or call on code research or discovery first. */
export function decideGate({ hints, routeBacks, labels }: GateInput, settings: Settings): Gate {
  const score = hints?.clarityScore;
  const threshold = settings.clarity_threshold;
  const unclear = score !== undefined && score < threshold;
  const vague = unclear || hints?.needsDiscovery === true;
  const routedBack = routeBacks.length > 0;
  const escalation = settings.research_escalation_labels.find((label) => hasLabel(labels, label));
  const troubled = routedBack || escalation !== undefined;
  const epicChild = isEpicChild(labels, settings);

  const reasons = [
    hints === undefined && "There is no triage on record, so the issue is not taken for vague.",
    score !== undefined &&
      `Triage scored its clarity ${score}, ${unclear ? "below" : "which meets"} the threshold of ${threshold}.`,
    hints?.needsDiscovery && "It is marked as needing discovery (needs_discovery).",
    routedBack && "It was routed back to planning from a later stage.",
    escalation !== undefined && `It is escalated: it has the label ${escalation}.`,
    troubled && !settings.research_enabled && "Code research is switched off (research_enabled).",
    epicChild && "It is an epic child, which gets no discovery of its own.",
  ];
  return {
    research: settings.research_enabled && troubled,
    discover: !epicChild && (vague || troubled),
    reasons: reasons.filter((reason) => typeof reason === "string"),
  };
}

/** The gate's last question, which only a brief can answer: is there a real choice for a person? */
export function needsShaping(brief: Brief): boolean {
  return brief.needs_human_choice && brief.opportunities.filter((text) => text.trim() !== "").length >= 2;
}

export function isEpicChild(labels: readonly string[], settings: Settings): boolean {
  return hasLabel(labels, epicChildLabel(settings.label_prefix));
}

export function describeGate({ research, discover }: Pick<Gate, "research" | "discover">): string {
  if (research) return discover ? "code research and discovery first" : "code research first";
  return discover ? "discovery first" : "plan at once";
}
