import type { Entry, EventOf, Gate } from "./events.ts";
import { describeGate } from "./gate.ts";
import { dollars } from "./spending.ts";
import type { IssueState } from "./state.ts";
import { oneLine, plural } from "./text.ts";

/** One entry in plain words, or nothing where it is only book-keeping. `state` is from that entry or later. */
export function tell({ event }: Entry, state: IssueState): string | undefined {
  switch (event.type) {
    case "moved":
      return tellMove(event);
    case "reopened":
      return `${event.actor} reopened it.`;
    case "heard":
      return `${event.author} wrote: ${oneLine(event.body)}`;
    case "waiting":
      return event.wait.for === "retry" ? undefined : `Waiting: ${oneLine(event.wait.detail, 400)}`;
    case "run_finished":
      return tellRun(event, state);
    case "attempt_failed":
      return `The attempt failed: ${oneLine(event.reason)}`;
    case "gated":
      return `Gate: ${describeGate(event.gate)}. ${event.gate.reasons.join(" ")}`;
    case "gate_widened":
      return `Gate: ${oneLine(event.reason, 400)}`;
    case "briefed":
      return `Brief: ${oneLine(event.brief.intent)}`;
    case "directed":
      return `Direction: ${oneLine(event.direction.text)}`;
    case "helper_failed":
      return `Planning goes on without ${event.helper}: ${oneLine(event.reason)}`;
    case "planned": {
      const open = event.concerns.length > 0 ? ` (${plural(event.concerns.length, "concern")} left open)` : "";
      return `Plan: ${oneLine(event.plan.summary)}${open}`;
    }
    case "checked": {
      const subject = `${event.commit.slice(0, 7)}${event.base ? " merged with the moved base" : ""}`;
      return `The check ${event.passed ? "passed" : "failed"} on ${subject}.`;
    }
    case "pull_request":
      return event.state === "open" ? `Pull request ${event.number} is at ${event.head.slice(0, 7)}.` : undefined;
    case "approved":
      return `Review approved ${event.commit.slice(0, 7)}: ${oneLine(event.summary)}`;
    case "superseded":
      return "The branch has changed since it was approved, so it is reviewed again.";
    default:
      return undefined;
  }
}

function tellMove({ to, by, reason }: EventOf<"moved">): string {
  if (to === "outside") return `${by} took it out of the pipeline.`;
  const where = to === "merged" ? "Merged" : to === "closed" ? "Closed" : `To ${to}`;
  return `${where}: ${oneLine(reason, 400)}`;
}

function tellRun({ run, result, usage }: EventOf<"run_finished">, state: IssueState): string {
  const role = state.runs.find((candidate) => candidate.run === run)?.role ?? "agent";
  const ending = { answer: "finished", failed: "failed", unavailable: "could not run", stopped: "was stopped" };
  return `The ${role} run ${ending[result.kind]}${usage.costUsd === undefined ? "" : ` (${dollars(usage.costUsd)})`}.`;
}

export type GateDecision = Gate & { shape: boolean };

/** What the gate came to in each planning pass, with the helpers that were called for after it first decided. */
export function gateDecisions(entries: readonly Entry[]): GateDecision[] {
  const passes = new Map<number, GateDecision>();
  let current = 0;
  for (const { event } of entries) {
    if (event.type === "gated") {
      current = event.pass;
      passes.set(current, { ...event.gate, shape: passes.get(current)?.shape ?? false });
    }
    const decision = passes.get(current);
    if (event.type === "gate_widened" && decision) {
      passes.set(current, { ...decision, [event.helper]: true, reasons: [...decision.reasons, event.reason] });
    }
  }
  return [...passes.values()];
}
