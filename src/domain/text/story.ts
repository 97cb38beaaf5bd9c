import type { Entry, EventOf } from "../journal/events.ts";
import type { Remark } from "../journal/pull-request-events.ts";
import type { IssueState } from "../journal/state.ts";
import type { Direction, Gate } from "../journal/values.ts";
import { describeRefusal, withoutRefusals } from "../network.ts";
import { directiveIn } from "../people/comment-text.ts";
import { letterOf } from "../people/question.ts";
import { describeGate } from "../rules/gate.ts";
import { dollars } from "../rules/spending.ts";
import { issueList, oneLine, plural } from "./format.ts";
import { proofLines } from "./proof-text.ts";

export const DIRECTION_SOURCES: Readonly<Record<Direction["source"], string>> = {
  choice: "chosen by a person",
  reply: "from a person's reply",
  agent: "no question was needed",
  proceed: "the recommended option, as a person said to go on",
  timeout: "the recommended option, as nobody answered within shape_timeout_minutes",
  turns: "the best supported, as max_shape_turns allows no more questions",
};

const TRIALS: Readonly<Record<EventOf<"tried">["purpose"], string>> = {
  new_tests: "The new tests, tried on the base,",
  old_tests: "The old tests, tried on the change,",
  control: "A control run, with no file swapped,",
};

/** An option's direction has its title on a line of its own. */
export function directionLine({ text }: Direction, limit: number): string {
  return oneLine(text.replace(/(?<![.:!?])\n/, ": "), limit);
}

/** One entry in plain words, or nothing where it is only book-keeping. `state` is from that entry or later. */
export function describeEvent({ event }: Entry, state: IssueState): string | undefined {
  switch (event.type) {
    case "moved":
      return describeMove(event);
    case "reopened":
      return `${event.actor} reopened it.`;
    case "restored":
      return "The journal was lost or out of date, so the issue goes on from its status comment.";
    case "heard":
      return `${event.author} wrote: ${oneLine(event.body)}`;
    case "comment_changed": {
      const author = state.comments.find(({ id }) => id === event.id)?.author;
      return `A comment by ${author} ${event.body === undefined ? "was deleted." : `now reads: ${oneLine(event.body)}`}`;
    }
    case "included":
      return `A comment by ${event.author} was included: ${oneLine(event.body)}`;
    case "attachments_read": {
      const given = event.given.length > 0 ? [`Agents get these files: ${event.given.join(", ")}`] : [];
      return (
        [...given, ...event.leftOut.map(({ name, reason }) => `Left out: ${name}. ${reason}`)].join("\n") || undefined
      );
    }
    case "host_refused":
      return describeRefusal(oneLine(event.entry, 300));
    case "label_settings": {
      const base = event.base === undefined ? "" : ` Its base is ${oneLine(event.base)}.`;
      const ignored =
        event.ignored.length > 0 ? ` No trusted person applied ${oneLine(event.ignored.join(", "))}.` : "";
      return `Settings by label: ${oneLine(event.labels.join(", ")) || "none"}.${base}${ignored}`;
    }
    case "blockers_cleared":
      return Object.entries(event.blockers)
        .map(([name, how]) => (how === "done" ? `Its blocker ${name} is done.` : `It goes on without ${name}.`))
        .join(" ");
    case "waiting":
      return event.wait.for === "retry" || event.wait.for === "train" || event.error?.repeat
        ? undefined
        : `Waiting: ${oneLine(withoutRefusals(event.wait.detail), 400)}`;
    case "run_started":
      return event.fallback ? `The ${event.role} run uses the fallback agent, ${oneLine(event.agent)}.` : undefined;
    case "run_finished":
      return describeRun(event, state);
    case "attempt_failed":
      return `The attempt failed: ${oneLine(withoutRefusals(event.reason))}`;
    case "gated":
      return `Gate: ${describeGate(event.gate)}. ${event.gate.reasons.join(" ")}`;
    case "gate_widened":
      return `Gate: ${oneLine(event.reason, 400)}`;
    case "briefed":
      return `Brief: ${oneLine(event.brief.intent)}`;
    case "directed":
      return `Direction (${DIRECTION_SOURCES[event.direction.source]}): ${directionLine(event.direction, 200)}`;
    case "paused":
      return `${event.by} paused it.`;
    case "unpaused":
      return `${event.by} ended the pause.`;
    case "notice":
      return event.aside ? `Replied: ${oneLine(event.text)}` : undefined;
    case "child":
      return `Child #${event.number} is ${event.state}.`;
    case "adopted":
      return `It is a child of #${event.parent.number}.`;
    case "helper_failed":
      return `Planning goes on without ${event.helper}: ${oneLine(event.reason)}`;
    case "planned": {
      const open = event.concerns.length > 0 ? ` (${plural(event.concerns.length, "concern")} left open)` : "";
      return `Plan: ${oneLine(event.plan.summary)}${open}`;
    }
    case "branched":
      return `The change is on ${oneLine(event.head)}, to be merged into ${oneLine(event.base)}.`;
    case "checked": {
      const commit = `${event.ofBase ? "the base, " : ""}${event.commit.slice(0, 7)}`;
      const subject = `${commit}${event.base ? " merged with the moved base" : ""}`;
      const flaky = event.flaky ? " That took a rerun, so it is flaky." : "";
      return `The check ${event.passed ? "passed" : "failed"} on ${subject}.${flaky}`;
    }
    case "tried": {
      const outcome = { passed: "passed", failed: "failed", not_run: "could not be set up" }[event.outcome];
      const isRerun = state.change.trials.filter(({ key }) => key === event.key).indexOf(event) > 0;
      return `${TRIALS[event.purpose]} ${outcome}${isRerun ? " on a rerun" : ""}.`;
    }
    case "proved": {
      const lines = proofLines({ proof: event, approvedTests: [] }).map(({ text }) => text);
      return [`Proof of ${event.commit.slice(0, 7)}:`, ...lines].join("\n");
    }
    case "caught_up": {
      const conflicts =
        event.conflicts.length > 0 ? ` It conflicts there in: ${oneLine(event.conflicts.join(", "))}` : "";
      return `The work was moved off the red base, onto ${event.base.slice(0, 7)}.${conflicts}`;
    }
    case "pull_request":
      return event.state === "open" ? `Pull request ${event.number} is at ${event.head.slice(0, 7)}.` : undefined;
    case "approved":
      return `Review approved ${event.commit.slice(0, 7)}: ${oneLine(event.summary)}`;
    case "requested":
      return oneLine(event.text);
    case "remarked":
      return describeRemark(event.remark);
    case "reply":
      return `Replied on the pull request: ${oneLine(event.text.replace(/^> .*/gm, ""), 400)}`;
    case "pull_request_adopted":
      return "This pull request was adopted. It is checked, reviewed and mended on top.";
    case "built_on":
      return (
        event.commit && `The branch was rewritten, so the unpushed work was moved onto ${event.branch.slice(0, 7)}.`
      );
    case "taken_over":
      return `A person took over. The work goes on from their commit ${event.head.slice(0, 7)}.`;
    case "rerun":
      return `Failed checks were started again: ${oneLine(event.checks.map((check) => check.name).join(", "))}`;
    case "flaked":
      return `These checks passed on a rerun, so they are flaky: ${oneLine(event.checks.join(", "))}`;
    case "updating":
      return event.empty
        ? "An empty commit was pushed, so that the forge runs its checks again."
        : "The base was merged into the branch, so that the forge can merge it.";
    case "conflicted":
      return `The implementer was given conflicts to resolve in: ${oneLine(event.paths.join(", "))}`;
    case "replayed":
      return `The base was rewritten or changed, so the issue's own commits were replayed onto ${event.base.slice(0, 7)}.`;
    case "boarded":
      return `${event.ticket.head.slice(0, 7)} is in line for the merge train.`;
    case "train_checked": {
      const flaky = event.flaky ? " That took a rerun, so it is flaky." : "";
      return `The train's check ${event.passed ? "passed" : "failed"} on ${issueList(event.issues)} together.${flaky}`;
    }
    case "revert_built": {
      const conflicts = event.conflicts.length > 0 ? ` It conflicts in: ${oneLine(event.conflicts.join(", "))}` : "";
      return `Commit ${event.commit.slice(0, 7)} reverts ${event.of.slice(0, 7)}.${conflicts}`;
    }
    case "superseded":
      return "The branch has changed since it was approved, so it is reviewed again.";
    default:
      return undefined;
  }
}

/** A person's plain comment or directive has been told already, as it was heard. */
function describeRemark({ key, author, bot, body, onLine, asksChanges }: Remark): string | undefined {
  if (!bot && (key.startsWith("comment-") || directiveIn(body))) return undefined;
  const place = onLine ? `${oneLine(onLine.path)}${onLine.line ? `:${onLine.line}` : ""}` : "the pull request";
  return `${author} ${asksChanges ? "asked for changes" : "wrote"} on ${place}${body.trim() ? `: ${oneLine(body)}` : "."}`;
}

function describeMove({ to, by, reason, hold }: EventOf<"moved">): string {
  if (hold?.question) {
    const { text, options, recommended } = hold.question;
    const list = options.map(
      ({ title }, index) => `${letterOf(index)}. ${oneLine(title, 80)}${index === recommended ? " (recommended)" : ""}`,
    );
    return [`Asked: ${oneLine(text)}`, ...list].join("\n");
  }
  if (to === "hitl") return `Needs a person: ${oneLine(withoutRefusals(reason), 400)}`;
  if (to === "outside") return `${by} took it out of the pipeline.`;
  const where = to === "merged" ? "Merged" : to === "closed" ? "Closed" : `To ${to}`;
  return `${where}: ${oneLine(reason, 400)}`;
}

function describeRun({ run, result, usage }: EventOf<"run_finished">, state: IssueState): string | undefined {
  if (result.kind === "answer" && usage.costUsd === undefined) return undefined;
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
