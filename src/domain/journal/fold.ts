import { directiveIn } from "../people/comment-text.ts";
import type { Entry, EventOf } from "./events.ts";
import { applyToWork, withBase } from "./fold-change.ts";
import { applyMove, NO_CYCLES, NO_WORK, newPass } from "./fold-move.ts";
import type { Epic, ForgeState, IssueState, Pass, Work } from "./state.ts";

const UNSEEN: IssueState = {
  title: "",
  body: "",
  author: "",
  labels: [],
  open: true,
  reopened: false,
  place: "outside",
  pass: newPass("outside", 0),
  errors: 0,
  comments: [],
  steering: [],
  revision: 0,
  questions: [],
  runs: [],
  cycles: NO_CYCLES,
  routeBacks: [],
  allowanceFrom: { runs: 0, costUsd: 0 },
  missingHelp: [],
  work: NO_WORK,
  forge: { cursor: 0, seenComments: [], outbox: [], labelsInDoubt: [], behind: false },
  startedAt: 0,
  updatedAt: 0,
};

export function fold(entries: readonly Entry[], from: IssueState = UNSEEN): IssueState {
  // One copy, changed in place: every look at an issue folds its whole journal.
  const state = { ...from };
  for (const entry of entries) {
    Object.assign(state, changeOf(state, entry));
    const finished = !state.open || ["merged", "closed", "outside"].includes(state.place);
    state.finishedAt = finished ? (state.finishedAt ?? entry.at) : undefined;
    state.startedAt ||= entry.at;
    state.updatedAt = entry.at;
  }
  return state;
}

function changeOf(state: IssueState, { seq, at, event }: Entry): Partial<IssueState> {
  const pass = (change: Partial<Pass>): Partial<IssueState> => ({ pass: { ...state.pass, ...change } });
  const work = (change: Partial<Work>): Partial<IssueState> => ({ work: { ...state.work, ...change } });
  const forge = (change: Partial<ForgeState>): Partial<IssueState> => ({ forge: { ...state.forge, ...change } });
  const busy = (what: string): Partial<IssueState> => ({ activity: { what, since: at }, wait: undefined });

  switch (event.type) {
    case "recorded":
      return { title: event.title, body: event.body, author: event.author, revision: state.revision + 1 };
    case "observed": {
      const movedFrom = state.forge.behind ? state.forge.movedFrom : undefined;
      const wait = awaitsRead(state) || !event.open ? undefined : state.wait;
      return { labels: event.labels, open: event.open, wait, ...forge({ cursor: event.cursor, movedFrom }) };
    }
    case "reopened":
      return { reopened: true };
    case "heard": {
      const directive = directiveIn(event.body);
      const guidance = directive?.verb === "steer" && directive.text !== "" ? [directive.text] : [];
      return {
        comments: [
          ...state.comments,
          { id: event.id, author: event.author, body: event.body, outsider: event.outsider },
        ],
        unvouched: event.outsider ? seq : state.unvouched,
        steering: [...state.steering, ...guidance],
        revision: state.revision + (directive ? 0 : 1),
        ...forge({ seenComments: [...state.forge.seenComments, event.id] }),
      };
    }
    case "vouched":
      return { unvouched: event.vouched ? undefined : seq };
    case "rested":
      return forge({ restsAt: event.version });
    case "ignored":
      return forge({ seenComments: [...state.forge.seenComments, event.id] });

    case "paused":
      return { paused: event.by, ...pass({ begun: false }) };
    case "unpaused":
      return { paused: undefined };

    case "moved":
      return applyMove(state, event, seq);
    case "waiting": {
      const since = state.wait?.for === event.wait.for ? state.wait.since : at;
      const errors = event.wait.for === "error" ? state.errors + 1 : 0;
      return { wait: { ...event.wait, since }, errors, activity: undefined };
    }
    case "began":
      return { ...busy(event.activity), ...pass({ begun: true }) };

    case "run_started": {
      const { run, key, role, agent, machine } = event;
      const runs = [...state.runs, { run, key, role, agent, machine, pass: state.pass.start, startedAt: at }];
      const bases = role === "implement" || role === "review" ? withBase(state.work, event.base) : state.work.bases;
      return { ...busy(role), ...work({ base: event.base, bases }), runs };
    }
    case "run_finished":
      return finishRun(state, event, at);
    case "attempt_failed":
      return pass({
        failures: [...state.pass.failures, { reason: event.reason, output: event.output }],
        attemptsUsed: state.pass.attemptsUsed + 1,
      });

    case "hinted":
      return { hints: event.hints };
    case "gated":
      return { gate: event.gate, ...pass({ gate: event.gate }) };
    case "gate_widened":
      return state.gate
        ? { gate: { ...state.gate, discover: true, reasons: [...state.gate.reasons, event.reason] } }
        : {};
    case "researched":
      return { findings: event.findings };
    case "briefed":
      return { brief: { brief: event.brief, openFindings: event.openFindings } };
    case "directed":
      return { direction: event.direction };
    case "helper_failed":
      return { missingHelp: [...state.missingHelp, { helper: event.helper, reason: event.reason }] };
    case "planned":
      return {
        plan: { plan: event.plan, concerns: event.concerns },
        ...pass({ planned: true }),
        ...work({ described: undefined }),
      };

    case "split": {
      const children = event.plan.sub_issues.map((child) => ({ ...child, state: "open" as const }));
      return { epic: { id: at.toString(36), summary: event.plan.summary, children } };
    }
    case "filing":
      return updateChild(state, event.index, { triedAt: at });
    case "child":
      return updateChild(state, event.index, { number: event.number, state: event.state });
    case "adopted": {
      const { parent, owner, brief, direction } = event;
      return { parent, owner: owner ?? state.owner, direction, brief: brief && { brief, openFindings: [] } };
    }

    case "notice": {
      // The time keeps keys apart should the journal ever be lost and begun again.
      const key = `${seq}-${at.toString(36)}`;
      const outbox = [...state.forge.outbox, { key, text: event.text }];
      if (event.aside) return forge({ outbox });
      return { hold: state.hold && { ...state.hold, notice: key }, ...forge({ outbox, request: event.text }) };
    }
    case "notified": {
      const before = state.notification?.need === event.need ? state.notification.tries : 0;
      return { notification: { need: event.need, sent: event.sent, tries: before + 1, at } };
    }
    case "label_in_doubt":
      return forge({
        labelsInDoubt: [...state.forge.labelsInDoubt.filter(({ label }) => label !== event.label), event],
      });
    case "posting":
      return forge({ lastPost: { key: event.key, at, confirmed: false } });
    case "posted": {
      const lastPost = state.forge.lastPost && { key: event.key, at, confirmed: true };
      const hold = state.hold?.notice === event.key ? { ...state.hold, commentId: event.id } : state.hold;
      return { hold, ...forge({ lastPost, outbox: state.forge.outbox.filter((notice) => notice.key !== event.key) }) };
    }
    case "matched":
      return { labels: event.labels, open: event.open, ...forge({ behind: false, closeAs: undefined }) };
    default:
      return applyToWork(state, event, at);
  }
}

/** Whether the issue's wait is over as soon as the forge has been read. */
export function awaitsRead({ wait, finishedAt }: IssueState): boolean {
  if (wait?.for === "error") return finishedAt !== undefined;
  return wait?.for === "forge" || wait?.for === "other_installation";
}

function finishRun(state: IssueState, event: EventOf<"run_finished">, at: number): Partial<IssueState> {
  const end = { at, result: event.result, usage: event.usage, commit: event.commit, guidance: state.steering.length };
  return {
    activity: undefined,
    runs: state.runs.map((run) => (run.run === event.run ? { ...run, end } : run)),
    work: { ...state.work, draft: event.commit ?? state.work.draft },
  };
}

function updateChild(
  { epic }: IssueState,
  index: number,
  change: Partial<Epic["children"][number]>,
): Partial<IssueState> {
  const children = epic?.children.map((child, other) => (other === index ? { ...child, ...change } : child));
  return epic && children ? { epic: { ...epic, children } } : {};
}
