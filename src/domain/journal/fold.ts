import type { Entry, Event, EventOf } from "./events.ts";
import { contextPatch, isContextEvent } from "./fold-context.ts";
import { isMergeEvent, mergePatch, updateRevert } from "./fold-merge.ts";
import { pullRequestPatch } from "./fold-pull-request.ts";
import { applyMove, applyRestore, applyTakeOver, EMPTY_GROUPS } from "./lifetimes.ts";
import { type Group, type Patch, postKey, union } from "./patch.ts";
import { isBlip, problemAfter } from "./problem.ts";
import { type Epic, type IssueState, isEdited, type Stay } from "./state.ts";

const UNSEEN: IssueState = {
  ...EMPTY_GROUPS,
  title: "",
  body: "",
  author: "",
  labels: [],
  settingLabels: [],
  ignoredLabels: [],
  open: true,
  reopened: false,
  place: "outside",
  comments: [],
  commentsLeftOut: [],
  refusedHosts: [],
  attachments: { given: [], leftOut: [] },
  guidance: [],
  revision: 0,
  recordedAt: 0,
  runs: [],
  allowanceFrom: { runs: 0, costUsd: 0 },
  moves: 0,
  merges: 0,
  lastTrainCheck: 0,
  branchHeads: [],
  forge: {
    cursor: 0,
    seenComments: [],
    handledUpTo: 0,
    outbox: [],
    replies: [],
    lateLabels: [],
    lessons: [],
    blockers: [],
  },
  startedAt: 0,
  updatedAt: 0,
};

export function fold(entries: readonly Entry[], from: IssueState = UNSEEN): IssueState {
  // One copy, changed in place, since every `advance` folds the issue's whole journal.
  const state = { ...from };
  for (const { seq, at, event } of entries) {
    if (event.type === "moved") Object.assign(state, applyMove(state, event, seq));
    else if (event.type === "restored") Object.assign(state, applyRestore(state, event, seq));
    else if (event.type === "taken_over") Object.assign(state, applyTakeOver(state));
    else {
      const problem = problemAfter(state, event, at);
      Object.assign(state, merge(state, patch(state, event, seq, at)));
      if (problem !== state.stay.problem) state.stay = { ...state.stay, problem };
    }
    const finished = !(state.open || state.stay.reopens) || ["merged", "closed", "outside"].includes(state.place);
    state.finishedAt = finished ? (state.finishedAt ?? at) : undefined;
    state.startedAt ||= at;
    state.updatedAt = at;
  }
  return state;
}

/** The state as it would be after these events, for deciding what to append along with them. */
export function preview(state: IssueState, events: readonly Event[]): IssueState {
  return fold(
    events.map((event) => ({ seq: 0, at: state.updatedAt, event })),
    state,
  );
}

/** Whether the issue's wait is over as soon as the forge has been read. */
export function awaitsRead({ stay: { wait }, finishedAt }: IssueState): boolean {
  if (wait?.for === "error") return finishedAt !== undefined;
  return wait?.for === "forge" || wait?.for === "other_installation";
}

function merge(state: IssueState, changed: Patch): Partial<IssueState> {
  const group = <Name extends Group>(name: Name): IssueState[Name] =>
    changed[name] ? { ...state[name], ...changed[name] } : state[name];
  return {
    ...changed,
    understanding: group("understanding"),
    planning: group("planning"),
    change: group("change"),
    rounds: group("rounds"),
    pass: group("pass"),
    stay: group("stay"),
    forge: group("forge"),
  };
}

function patch(
  state: IssueState,
  event: Exclude<Event, { type: "moved" | "restored" | "taken_over" }>,
  seq: number,
  at: number,
): Patch {
  const { understanding, planning, change, pass, stay, forge } = state;
  const busy = (what: string): Patch["stay"] => ({ activity: { what, since: at }, wait: undefined, ticket: undefined });

  switch (event.type) {
    // What was read from the forge.
    case "recorded": {
      const { title, body, author } = event;
      const outdated = understanding.direction && isEdited(state, event);
      const text = { title, body, author, revision: state.revision + 1, recordedAt: at };
      return { ...text, understanding: outdated ? { outdated } : {}, forge: { unreadEdit: false } };
    }
    case "observed": {
      const movedFrom = stay.forgeBehind ? stay.movedFrom : undefined;
      const wait = awaitsRead(state) || !event.open ? undefined : stay.wait;
      return { labels: event.labels, open: event.open, stay: { wait, movedFrom }, forge: { cursor: event.cursor } };
    }
    case "reopened":
      return { reopened: true };
    case "ignored":
      return { forge: { seenComments: [...forge.seenComments, event.id] } };
    case "vouched":
      return { unvouched: event.vouched ? undefined : seq };
    case "rested":
      return { stay: { restsAt: event.version } };
    case "verdicts":
      return { change: { verdicts: event.verdicts } };

    // What the issue is doing.
    case "paused":
      return { paused: event.by, stay: { begun: false, ticket: undefined } };
    case "unpaused":
      return { paused: undefined };
    case "waiting":
      return { stay: startWaiting(stay, event, at) };
    case "recovered":
      return { stay: { wait: stay.wait?.for === "error" ? undefined : stay.wait, errors: undefined } };
    case "began":
      return { stay: { ...busy(event.activity), begun: stay.begun || event.activity === "implement" } };
    case "idle":
      return { stay: { activity: undefined } };

    // Agent runs.
    case "run_started": {
      const { run, key, role, agent, fallback, machine, base, remarks, revision = state.revision } = event;
      const started = { run, key, role, agent, fallback, machine, revision, remarks, pass: pass.start, startedAt: at };
      const bases = role === "implement" || role === "review" ? union(change.bases, [base]) : change.bases;
      const revert = role === "implement" ? updateRevert(change, { needsReview: true }) : {};
      return {
        runs: [...state.runs, started],
        stay: busy(role),
        change: { base, bases, baseFailure: undefined, ...revert },
      };
    }
    case "run_finished": {
      const { result, usage, commit, guidance = state.guidance.length } = event;
      const end = { at, result, usage, commit, guidance };
      return {
        runs: state.runs.map((run) => (run.run === event.run ? { ...run, end } : run)),
        stay: { activity: undefined, errors: undefined },
        change: commit === undefined ? {} : { unpushed: { ...change.unpushed, commit } },
      };
    }
    case "attempt_failed":
      return {
        pass: { failures: [...pass.failures, { reason: event.reason, output: event.output }] },
        stay: { attemptsUsed: stay.attemptsUsed + 1 },
      };

    // Planning.
    case "hinted":
      return { understanding: { hints: event.hints } };
    case "gated":
      return { planning: { gate: event.gate }, pass: { gate: event.gate } };
    case "gate_widened": {
      const { gate } = planning;
      return { planning: { gate: gate && { ...gate, discover: true, reasons: union(gate.reasons, [event.reason]) } } };
    }
    case "researched":
      return { understanding: { findings: event.findings } };
    case "briefed":
      return { understanding: { brief: { brief: event.brief, openFindings: event.openFindings } } };
    case "directed": {
      // A replay gives the same direction again, which is as outdated as before.
      const outdated = event.direction.text === understanding.direction?.text && understanding.outdated;
      return { understanding: { direction: event.direction, outdated: outdated || undefined } };
    }
    case "helper_failed": {
      const { helper, reason } = event;
      const known = planning.missingHelp.some((other) => other.helper === helper && other.reason === reason);
      return known ? {} : { planning: { missingHelp: [...planning.missingHelp, { helper, reason }] } };
    }
    case "planned":
      return { planning: { plan: { plan: event.plan, concerns: event.concerns } }, pass: { planned: true } };

    // Epics.
    case "split": {
      const children = event.plan.sub_issues.map((child) => ({ ...child, state: "open" as const }));
      return { epic: { id: at.toString(36), summary: event.plan.summary, labels: state.settingLabels, children } };
    }
    case "filing":
      return updateChild(state, event.index, { triedAt: at });
    case "child":
      return updateChild(state, event.index, { number: event.number, state: event.state });
    case "adopted": {
      const inherited = { direction: event.direction, brief: event.brief && { brief: event.brief, openFindings: [] } };
      return { parent: { ...event.parent, ...inherited }, owner: event.owner ?? state.owner, understanding: inherited };
    }

    // The change.
    case "branched": {
      const branches = { base: event.base, head: event.head };
      if (!change.branches || change.branches.base === event.base) return { change: { branches } };
      // What the reviewer and people approved was a merge into the old base.
      const approvals = pass.stage === "review" ? { approved: undefined, responses: {} } : {};
      return { change: { branches, retargetedAt: at }, pass: approvals };
    }
    case "checked":
      return { stay: { activity: undefined }, change: { checks: [...change.checks, event] } };
    case "tried":
      return { stay: { activity: undefined }, change: { trials: [...change.trials, event] } };
    case "proved":
      return { change: { proof: event } };
    case "proof_dropped":
      return { change: { proof: undefined } };
    case "base_failed":
      return { change: { baseFailure: { ...event, at } } };
    case "caught_up": {
      const { commit, base, conflicts } = event;
      const unpushed = { ...change.unpushed, commit, conflicts: union(change.unpushed.conflicts, conflicts) };
      const catchUpConflicts = pass.catchUpConflicts + (conflicts.length > 0 ? 1 : 0);
      return { change: { unpushed, base, bases: union(change.bases, [base]) }, pass: { catchUpConflicts } };
    }
    case "sharing":
      return {};
    case "conflicted":
      return { change: { unpushed: { ...change.unpushed, conflicts: union(change.unpushed.conflicts, event.paths) } } };
    case "replayed": {
      // In review the commit is pushed at once.
      const replaced = state.place === "implement" ? { commit: event.commit, replaces: event.branch } : {};
      const unpushed = { ...change.unpushed, ...replaced };
      return { change: { unpushed, base: event.base, bases: union(change.bases, [event.base]) } };
    }
    case "feedback": {
      const fromImplementer = event.cycle === "route_back" && state.place === "implement";
      const declaredTests = understanding.declaredTests ?? planning.plan?.plan.changes_tests ?? [];
      const feedback = { cycle: event.cycle, text: event.text };
      return { understanding: fromImplementer ? { feedback, declaredTests } : { feedback } };
    }
    case "pushing": {
      const pushed = { commit: event.commit, title: event.title, summary: event.summary };
      const plan = planning.plan && { ...planning.plan, described: planning.plan.described ?? pushed };
      return { change: { pushed }, planning: { plan }, branchHeads: union(state.branchHeads, [event.commit]) };
    }
    case "pull_request": {
      const pullRequest = { number: event.number, state: event.state, head: event.head, since: at };
      return { change: { pullRequest }, branchHeads: union(state.branchHeads, [event.head]) };
    }
    case "approved": {
      const { commit, mergeBase, summary, guidance = state.runs.at(-1)?.end?.guidance ?? 0 } = event;
      return { pass: { approved: { commit, mergeBase, summary, guidance } } };
    }
    case "measured":
      return { change: { size: event } };
    case "forge_checked":
      return { change: { forgeChecks: event } };
    case "superseded":
      return {
        pass: { approved: undefined },
        stay: { ticket: undefined },
        change: updateRevert(change, { needsReview: true }),
      };
    case "rerun":
      return { change: { reruns: [...change.reruns, { ...event, at }], baseFailure: undefined } };
    case "flaked":
      return { change: { flaked: union(change.flaked, [event.commit]) } };
    case "updating":
      return { stay: busy("merge"), change: { bases: union(change.bases, event.base ? [event.base] : []) } };
    case "merging":
      // A merge that the forge refuses is asked for again at each poll, while the issue goes on showing why it waits.
      if (change.mergeRequests.includes(event.commit)) return {};
      return {
        stay: { ...busy("merge"), ticket: stay.ticket },
        change: { mergeRequests: [...change.mergeRequests, event.commit] },
      };
    case "queued":
      return { rounds: { queued: [...state.rounds.queued, event.commit] }, change: { inQueue: true } };
    case "dequeued":
      return { rounds: { queued: [] }, change: { inQueue: false } };

    // Making the forge match.
    case "notice": {
      const key = postKey(seq, at);
      const request = { hold: stay.hold && { ...stay.hold, notice: key }, request: event.text };
      return { forge: { outbox: [...forge.outbox, { key, text: event.text }] }, stay: event.aside ? {} : request };
    }
    case "notified": {
      const before = state.notification?.need === event.need ? state.notification.tries : 0;
      return { notification: { need: event.need, sent: event.sent, tries: before + 1, at } };
    }
    case "label_in_doubt":
      return { forge: { lateLabels: [...forge.lateLabels.filter(({ label }) => label !== event.label), event] } };
    case "posting":
      return { forge: { lastPost: { key: event.key, at, confirmed: false } } };
    case "posted": {
      const lastPost = forge.lastPost && { key: event.key, at, confirmed: true };
      const hold = stay.hold?.notice === event.key ? { ...stay.hold, commentId: event.id } : stay.hold;
      return { stay: { hold }, forge: { lastPost, outbox: forge.outbox.filter(({ key }) => key !== event.key) } };
    }
    case "matched":
      return {
        labels: event.labels,
        open: event.open,
        stay: { forgeBehind: false, closeAs: undefined, reopens: undefined },
      };

    default:
      if (isMergeEvent(event)) return mergePatch(state, event, at);
      return isContextEvent(event) ? contextPatch(state, event, seq, at) : pullRequestPatch(state, event, seq, at);
  }
}

function startWaiting(stay: Stay, { wait, error }: EventOf<"waiting">, at: number): Partial<Stay> {
  const earlier = stay.errors;
  const errors = {
    count: (earlier?.count ?? 0) + 1,
    since: earlier?.since ?? at,
    at,
    lasting: error?.lasting ?? false,
    inStep: earlier?.inStep || (error?.inStep ?? true),
  };
  return {
    wait: { ...wait, since: stay.wait?.for === wait.for ? stay.wait.since : at },
    errors: wait.for === "error" ? errors : wait.for === "forge" ? earlier : undefined,
    activity: undefined,
    begun: stay.begun && wait.for !== "base",
    // One failed read must not cost a whole batch its check.
    ticket: wait.for === "train" || isBlip(wait) ? stay.ticket : undefined,
  };
}

function updateChild({ epic }: IssueState, index: number, changed: Partial<Epic["children"][number]>): Patch {
  const children = epic?.children.map((child, other) => (other === index ? { ...child, ...changed } : child));
  return epic && children ? { epic: { ...epic, children } } : {};
}
