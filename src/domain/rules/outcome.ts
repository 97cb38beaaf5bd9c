import type { PullRequest } from "../issue.ts";
import type { Event } from "../journal/events.ts";
import type { Revert } from "../journal/merge-events.ts";
import type { Failure, IssueState } from "../journal/state.ts";
import type { Cycle, Hold, Response, Wait } from "../journal/values.ts";
import { requestText } from "../people/requests.ts";
import type { Settings } from "../settings.ts";
import { bullets, codeBlock, oneLine, paragraphs, plural } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { assertTransition, type Place } from "./stages.ts";

/** How a step ends. */
export type Outcome =
  /** Go on to another place, with a comment if somebody needs to know. */
  | { kind: "move"; to: Place; reason: string; notice?: string; response?: Response }
  /** Go back for another round of a bounded loop. `by` is the person whose remark calls for it. */
  | { kind: "send_back"; cycle: Cycle; reason: string; feedback: string; by?: string }
  /** Ask a person, in `hitl`. */
  | { kind: "ask"; hold: Hold; message: string }
  | ({ kind: "failed" } & Failure)
  /** Keep the stage. With no `until` the step is tried again after `pollMs`, or when the issue is woken. */
  | { kind: "wait"; wait: Wait; pollMs?: number }
  /** Nothing to add: decide again from the journal. */
  | { kind: "again" };

const RETRY_MS = 1000;
/** The key of the request that is made when the pull request is closed unmerged. */
export const CLOSED_UNMERGED = "pull-request";

const LOOPS = {
  review: { to: "implement", bound: "max_review_fix_attempts", problem: "Review still asks for changes" },
  conflict: { to: "implement", bound: "max_review_fix_attempts", problem: "The change still clashes with the base" },
  check: { to: "implement", bound: "max_ci_fix_attempts", problem: "A check still fails" },
  route_back: { to: "plan", bound: "max_route_backs", problem: "The plan still does not hold" },
} as const satisfies Record<Cycle, { to: Place; bound: keyof Settings; problem: string }>;

/** The events that carry out an outcome. Every bound, and the transition table, is enforced here. */
export function eventsOf(outcome: Outcome, state: IssueState, settings: Settings, now: number): Event[] {
  switch (outcome.kind) {
    case "move": {
      assertTransition(state.place, outcome.to);
      const moved: Event = { type: "moved", to: outcome.to, reason: outcome.reason, response: outcome.response };
      return outcome.notice === undefined ? [moved] : [moved, { type: "notice", text: outcome.notice }];
    }
    case "send_back":
      return sendBack(outcome, state, settings);
    case "ask":
      return ask(outcome.hold, outcome.message, state);
    case "failed":
      return fail(outcome, state, settings, now);
    case "wait": {
      const { wait } = outcome;
      const known = state.stay.wait;
      const same = wait.for === known?.for && wait.detail === known.detail && wait.until === known.until;
      return same && wait.problem?.needsPerson === known.problem?.needsPerson ? [] : [{ type: "waiting", wait }];
    }
    case "again":
      return [];
  }
}

/** The events for a pull request that has been merged or closed, by the pipeline or by a person. */
export function endOfPullRequest(
  { number, state: end, head }: Omit<PullRequest, "branch">,
  state: IssueState,
  settings: Settings,
  now: number,
): Event[] {
  if (state.change.pullRequest?.state !== "open") return [];
  const ended: Event = { type: "pull_request", number, state: end, head };
  if (["merged", "closed", "outside"].includes(state.place)) {
    return end === "merged" && state.change.revert ? [ended, { type: "reverted" }] : [ended];
  }
  if (end === "merged" && state.change.revert) {
    const request = afterRevert(state.change.revert, `Pull request ${number} has taken the change out`);
    return [ended, { type: "reverted" }, ...eventsOf(request, state, settings, now)];
  }
  if (end === "merged") {
    const reason = `Pull request ${number} was merged.`;
    return [ended, ...eventsOf({ kind: "move", to: "merged", reason }, state, settings, now)];
  }
  if (!state.open || state.place === "hitl" || state.adopted) return [ended];
  const detail = `Pull request ${number} was closed without being merged.`;
  return [ended, ...ask({ cause: "person", key: CLOSED_UNMERGED, detail }, detail, state)];
}

/** A request with the hold's detail as its headline. Both that and `advice` must be safe to post. */
export function askPerson(hold: Hold, advice?: string): Outcome {
  return { kind: "ask", hold, message: paragraphs(`**${hold.detail}**`, advice) };
}

/** The request that a revert ends with. `result` says how the change came to be gone. */
export function afterRevert({ by, why }: Revert, result: string): Outcome {
  const asked = `${result}, as ${by} asked${why ? ":" : "."}`;
  const hold = { cause: "reverted", key: "reverted", detail: oneLine(`${asked} ${why}`, 600) } as const;
  return {
    kind: "ask",
    hold,
    message: paragraphs(`**Reverted.** ${asked}`, why && sanitize(why).replace(/^/gm, "> ")),
  };
}

function ask(hold: Hold, message: string, state: IssueState): Event[] {
  assertTransition(state.place, "hitl");
  return [
    { type: "moved", to: "hitl", reason: hold.detail, hold },
    { type: "notice", text: requestText(hold, message, state) },
  ];
}

function sendBack(outcome: Extract<Outcome, { kind: "send_back" }>, state: IssueState, settings: Settings): Event[] {
  const { cycle, reason, feedback, by } = outcome;
  const { to, bound, problem } = LOOPS[cycle];
  const recorded: Event = { type: "feedback", cycle, text: feedback };
  // It was waiting for that person, so this is their move and no round of a loop.
  if (by !== undefined && state.place === "hitl") return [recorded, { type: "moved", to, by, reason }];
  if (to === "plan" && (state.adopted || state.change.revert)) {
    const detail = state.adopted
      ? "Mending this pull request would take another approach, which is for its author to choose."
      : "The change cannot simply be taken out again, so a person must decide what to do.";
    const hold = { cause: "failure", key: cycle, detail, afresh: true } as const;
    return ask(hold, paragraphs(`**${detail}**`, sanitize(feedback)), state);
  }
  if (state.rounds.cycles[cycle] < settings[bound]) {
    assertTransition(state.place, to);
    return [recorded, { type: "moved", to, reason, cycle }];
  }
  const detail = `${problem} after ${plural(state.rounds.cycles[cycle], "round")} (${bound}).`;
  const { routeBacks, answeredFeedback } = state.understanding;
  const tried = (cycle === "route_back" ? routeBacks : answeredFeedback).slice(-5);
  const message = paragraphs(
    `**${detail}**`,
    sanitize(feedback),
    tried.length > 0 && `Earlier rounds:\n${bullets(tried.map((text) => sanitize(oneLine(text, 300))))}`,
  );
  return [recorded, ...ask({ cause: "failure", key: cycle, detail, afresh: true }, message, state)];
}

function fail({ reason, output }: Failure, state: IssueState, settings: Settings, now: number): Event[] {
  const failed: Event = { type: "attempt_failed", reason, output };
  const attempts = state.stay.attemptsUsed + 1;
  if (attempts < settings.max_issue_attempts) {
    const detail = `Attempt ${attempts} of ${settings.max_issue_attempts} failed: ${oneLine(reason)}`;
    return [failed, { type: "waiting", wait: { for: "retry", detail, until: now + RETRY_MS } }];
  }
  const headline = `The ${state.pass.stage} stage failed ${plural(attempts, "time")}`;
  const reasons = [...state.pass.failures.map((failure) => failure.reason), reason].slice(-attempts);
  const message = paragraphs(
    `**${headline} (max_issue_attempts).**`,
    bullets(reasons.map((text) => sanitize(oneLine(text, 600)))),
    output && `The last output:\n\n${sanitize(codeBlock(output.slice(-4000)))}`,
  );
  const hold: Hold = { cause: "failure", key: "attempts", detail: `${headline}: ${oneLine(reason)}` };
  return [failed, ...ask(hold, message, state)];
}
