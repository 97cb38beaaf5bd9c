import type { Brief, Child, Plan, Role } from "../answers.ts";
import type { PullRequest } from "../issue.ts";
import type { Place } from "../rules/stages.ts";
import type {
  ChildState,
  Cycle,
  Direction,
  EventOf,
  Gate,
  Hints,
  Hold,
  Parent,
  Question,
  Response,
  RunResult,
  Usage,
  Verdict,
  Wait,
} from "./events.ts";

export interface Run {
  /** Counts from 1 within the issue. */
  run: number;
  /** The `start` of the pass that it belongs to. */
  pass: number;
  key: string;
  role: Role;
  agent: string;
  /** In a fleet, whose workspace it ran in. */
  machine?: string;
  startedAt: number;
  /** Absent while it is under way, and after a crash in it. `guidance` counts the `/steer`s that it had seen. */
  end?: { at: number; result: RunResult; usage: Usage; commit?: string; guidance: number };
}

export interface Failure {
  reason: string;
  output?: string;
}

/** One visit to a stage. A wait in `hitl` interrupts a pass and does not end it. */
export interface Pass {
  stage: Place;
  /** The journal position at which it began. */
  start: number;
  /** Every failed attempt of this pass, oldest first. */
  failures: readonly Failure[];
  /** How many of them count against `max_issue_attempts`: a person's go-ahead clears it. */
  attemptsUsed: number;
  /** What people said to this pass's requests, by the request's key. */
  responses: Readonly<Record<string, Response>>;
  gate?: Gate;
  planned?: boolean;
  begun?: boolean;
  /** What this pass's review approved: the change from `mergeBase` to `commit`. */
  approved?: { commit: string; mergeBase: string };
}

/** The issue's change on its way to the base branch. */
export interface Work {
  /** The base that the latest run saw. */
  base?: string;
  /** Every base that the change was built or reviewed on, oldest first. Their commits are not the issue's own. */
  bases: readonly string[];
  /** Saved in the mirror, and not yet pushed. */
  draft?: string;
  /** A head of the branch that was cut from a rewritten base, and that the draft is to replace. */
  replaces?: string;
  /** Files that conflicted in the making of the draft, and those that did in what has been pushed. */
  conflicts: readonly string[];
  resolvedConflicts: readonly string[];
  /** The last commit handed to review, with the implementer's words for it. */
  pushed?: { commit: string; title: string; summary: string };
  /** The words of the first push for the current plan. A rework's describe only the rework. */
  described?: { title: string; summary: string };
  /** `since` is when it was first seen at this head. */
  pullRequest?: Omit<PullRequest, "branch"> & { since: number };
  reruns: readonly (EventOf<"rerun"> & { at: number })[];
  /** The head, once for each time that it was put in the merge queue. */
  queued: readonly string[];
  /** It may be in the merge queue now, where it would merge without another word from us. */
  inQueue?: boolean;
  /** People's requests for changes and inline comments: the keys of all, and those not yet passed on. */
  seenRequests: readonly string[];
  requests: readonly EventOf<"requested">[];
  verdicts: readonly Verdict[];
  checks: readonly EventOf<"checked">[];
  /** Why the issue came back. It is dropped once the implementer has answered it with a push. */
  feedback?: { cycle: Cycle; text: string };
  /** Feedback that has been answered, oldest first, so that a reviewer can see whether it was met. */
  answeredFeedback: readonly string[];
  /** The approving review's summary. */
  verdict?: string;
}

export interface Epic {
  /** Tells this split's children from any other's. */
  id: string;
  summary: string;
  children: readonly (Child & { triedAt?: number; number?: number; state: ChildState })[];
}

/** Everything known about an issue: a fold over its journal. */
export interface IssueState {
  /** The copy that prompts use. */
  title: string;
  body: string;
  author: string;
  labels: readonly string[];
  open: boolean;
  reopened: boolean;
  /** Whoever last put the issue into the pipeline; requests mention them. */
  owner?: string;

  place: Place;
  pass: Pass;
  /** In `hitl`: why, and the key and id of the comment that says so. */
  hold?: Hold & { notice?: string; commentId?: number };
  wait?: Wait & { since: number };
  /** Steps in a row that ended in an error of git, the forge or the machine. */
  errors: number;
  activity?: { what: string; since: number };

  /** Trusted people's comments, oldest first. */
  comments: readonly { id: number; author: string; body: string; outsider?: boolean }[];
  /** The journal position of an outsider's edit or reply that no trusted person has approved. */
  unvouched?: number;

  /** The text of each `/steer`, oldest first. */
  steering: readonly string[];
  /** Who paused it, while it is paused. */
  paused?: string;
  /** Counts edits and replies, so that a run can tell whether it has seen them all. */
  revision: number;

  runs: readonly Run[];
  /** Turns taken in each loop since a person last gave the go-ahead. */
  cycles: Readonly<Record<Cycle, number>>;
  /** Why the issue was sent back to planning, oldest first. */
  routeBacks: readonly string[];
  /** Runs and dollars already spent when the current allowance was granted. */
  allowanceFrom: { runs: number; costUsd: number };

  hints?: Hints;
  gate?: Gate;
  findings?: string;
  brief?: { brief: Brief; openFindings: readonly string[] };
  direction?: Direction;
  /** What the latest planning pass had to do without. */
  missingHelp: readonly { helper: string; reason: string }[];
  plan?: { plan: Plan; concerns: readonly string[] };
  /** Every shaping question asked on this issue. */
  questions: readonly { pass: number; key: string; question: Question; answered: boolean }[];
  epic?: Epic;
  parent?: Parent;
  work: Work;

  /** The last try at telling `notify_url` of a need. */
  notification?: { need: string; sent: boolean; tries: number; at: number };
  forge: ForgeState;
  startedAt: number;
  updatedAt: number;
  finishedAt?: number;
}

/** How far the forge has been read, and what is still to be written to it. */
export interface ForgeState {
  /** The id of the last change read from the issue's history. */
  cursor: number;
  seenComments: readonly number[];
  /** The version of the issue at which it last came to rest, while nothing has happened since. */
  restsAt?: string;
  /** The last comment sent to a remote forge. Unconfirmed, it may have been posted all the same. */
  lastPost?: { key: string; at: number; confirmed: boolean };
  labelsInDoubt: readonly EventOf<"label_in_doubt">[];
  /** Comments still to be posted. */
  outbox: readonly { key: string; text: string }[];
  /** The comment that came with the last move: in `hitl` or `parked`, the one that asks. */
  request?: string;
  /** The last move has not been carried out on the forge yet. */
  behind: boolean;
  /** Where the pipeline's own last move started, until that move has been read back. */
  movedFrom?: Place;
  /** The last move ended the issue, and the forge has yet to close it. */
  closeAs?: "completed" | "not_planned";
}

/** The latest commit of the change, pushed or not. */
export function headOf({ draft, pullRequest, pushed }: Work): string | undefined {
  return draft ?? pullRequest?.head ?? pushed?.commit;
}
