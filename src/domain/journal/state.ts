import type { Brief, Child, Plan, Role } from "../answers.ts";
import { type Branches, defaultBranches } from "../branches.ts";
import type { ForgeBlocker, PullRequest } from "../issue.ts";
import type { Proof } from "../proof/results.ts";
import type { Place } from "../rules/stages.ts";
import type { EventOf } from "./events.ts";
import type { Landed, Revert, Ticket } from "./merge-events.ts";
import type { AgentEdit, Remark, Reply, ShownText, Words } from "./pull-request-events.ts";
import type {
  ChildState,
  Cycle,
  Direction,
  Gate,
  Hints,
  Hold,
  Parent,
  Problem,
  Question,
  Response,
  RunResult,
  Usage,
  Verdict,
  Wait,
} from "./values.ts";

/**
 * Everything known about an issue: a fold over its journal. The plain fields last as long as the issue. The rest is
 * grouped by how long it lasts, and `lifetimes.ts` replaces each group whole. Put a new field in the group that it should
 * end with, and nothing has to clear it.
 */
export interface IssueState {
  understanding: Understanding;
  planning: Planning;
  change: Change;
  rounds: Rounds;
  pass: Pass;
  stay: Stay;

  /** The copy of the text that prompts use. */
  title: string;
  body: string;
  author: string;
  recordedAt: number;
  labels: readonly string[];
  /** The labels of `by_label` that a trusted person has applied. */
  settingLabels: readonly string[];
  /** The base that they name. */
  labelBase?: string;
  /** Those that it has, and that do not count. */
  ignoredLabels: readonly string[];
  open: boolean;
  reopened: boolean;
  /** It is no issue, but somebody else's pull request. It has no plan, and its branch and text stay its author's. */
  adopted?: boolean;
  place: Place;
  /** Whoever last put the issue into the pipeline. Requests mention them. */
  owner?: string;
  /** Who paused it, while it is paused. */
  paused?: string;

  /** Trusted people's comments, oldest first. */
  comments: readonly HeardComment[];
  /** The author of each comment on the issue that reaches no prompt. */
  commentsLeftOut: readonly string[];
  /** The entries that `network.allow` has lacked. */
  refusedHosts: readonly string[];
  /** As of the latest run. */
  attachments: Omit<EventOf<"attachments_read">, "type">;
  /** The journal position of an outsider's edit or reply that no trusted person has approved. */
  unvouched?: number;
  /** The text of each `/steer`, oldest first. One that was edited or deleted leaves a blank. */
  guidance: readonly string[];
  /** Counts edits and replies, so that a step can tell whether a run has seen them all. */
  revision: number;

  runs: readonly Run[];
  /** Runs and dollars already spent when the current allowance was granted. */
  allowanceFrom: { runs: number; costUsd: number };
  /** How many times it has moved. It helps to tell whether the journal is behind a checkpoint. */
  moves: number;
  /** How many times the issue has reached `merged`. */
  merges: number;
  /** The id of the latest of the train's checks that has been copied here. */
  lastTrainCheck: number;
  /** Every commit that was pushed for it, or was the head of its pull request. */
  branchHeads: readonly string[];
  epic?: Epic;
  parent?: Parent & Pick<Understanding, "brief" | "direction">;

  /** The last try at sending a request to `notify_url`. */
  notification?: { need: string; sent: boolean; tries: number; at: number };
  forge: ForgeState;
  startedAt: number;
  updatedAt: number;
  finishedAt?: number;
}

export interface HeardComment extends Pick<EventOf<"heard">, "id" | "author" | "body" | "outsider" | "key" | "on"> {
  /** When it was read. */
  at: number;
  /** It is an outsider's, and a trusted person has vouched for this copy. */
  included?: true;
  deleted?: true;
  /** The index of its `/steer` in the guidance. */
  guidance?: number;
}

/** What has been learned about what the issue's text asks for. It ends when the issue starts over. */
export interface Understanding {
  hints?: Hints;
  findings?: string;
  brief?: { brief: Brief; openFindings: readonly string[] };
  direction?: Direction;
  /** The text was edited after the direction was settled. */
  outdated?: boolean;
  /** The shaping questions that were asked. */
  questions: readonly { pass: number; key: string; question: Question; answered: boolean }[];
  /** Why the issue was sent back to planning, oldest first. */
  routeBacks: readonly string[];
  /** The plan's `changes_tests` when an implementer first sent the issue back. No later plan can add to them. */
  declaredTests?: readonly string[];
  /** Why the change came back, until the implementer has answered it with a push. */
  feedback?: { cycle: Cycle; text: string };
  /** Feedback that has been answered, oldest first, so that a reviewer can see whether it was met. */
  answeredFeedback: readonly string[];
}

/** One plan and how it was reached. It ends when planning begins again, and with the understanding. */
export interface Planning {
  gate?: Gate;
  /** The helpers that failed. */
  missingHelp: readonly { helper: string; reason: string }[];
  /** Until the planner replaces it, the plan from the time before. */
  plan?: RecordedPlan;
  /** Why the issue must be planned again before anything else is done for it. */
  outdated?: string;
}

export interface RecordedPlan {
  plan: Plan;
  concerns: readonly string[];
  described?: Words;
}

/** The code on its way to the base branch. It ends when a merged or reverted issue is put back into the pipeline. */
export interface Change {
  /** Absent until the work begins, and in a journal of format 1 until its next step. */
  branches?: Branches;
  /** When the base last became another branch. */
  retargetedAt?: number;
  /** The commit of the base that the latest run saw. */
  base?: string;
  /** Every base commit that the change was built or reviewed on, oldest first. Their history is not the issue's own. */
  bases: readonly string[];
  unpushed: Unpushed;
  /** The last commit handed to review, with the implementer's words for it. */
  pushed?: { commit: string; title: string; summary: string };
  /** The files that had conflicts in what has been pushed. */
  resolvedConflicts: readonly string[];
  checks: readonly EventOf<"checked">[];
  trials: readonly EventOf<"tried">[];
  /** The latest. */
  proof?: Proof;
  /** The altered tests that a person has approved, each as a digest of its path and content. */
  approvedTests: readonly string[];
  size?: EventOf<"measured">;
  forgeChecks?: EventOf<"forge_checked">;
  /** The last failure that was the base's fault, until the change is tried again. */
  baseFailure?: EventOf<"base_failed"> & { at: number };
  /** `since` is when it was first seen at this head. */
  pullRequest?: Omit<PullRequest, "branch"> & { since: number };
  reruns: readonly (EventOf<"rerun"> & { at: number })[];
  /** The heads on which a check of the forge passed only on a rerun. */
  flaked: readonly string[];
  shown?: ShownText;
  agentEdits: readonly AgentEdit[];
  /** The remarks that still need a change or a reply, oldest first. */
  remarks: readonly OpenRemark[];
  /** Those that have had one. `commit` is the head at the time, if that was left as it is. */
  answeredRemarks: readonly (OpenRemark & { run?: number; commit?: string })[];
  /** The keys of all that needs nothing more. Unlike the list above, a lost journal keeps them. */
  handledRemarks: readonly string[];
  /** The keys of those whose authors have been told why they must wait. */
  deferredRemarks: readonly string[];
  /** The latest run whose replies have been journalled. */
  answeredRun: number;
  verdicts: readonly Verdict[];
  /** The heads that the forge has been asked to merge. */
  mergeRequests: readonly string[];
  /** It may be in the merge queue now, where it would merge with no further request. */
  inQueue?: boolean;
  /** The issues in the stack that the train last checked it in, if that passed. */
  checkedWith?: readonly number[];
  /** From its first conflict on, the files in which no other change may overtake it. */
  reserved?: { conflicts: readonly string[]; paths: readonly string[]; since: number };
  landed?: Landed;
  /** The change is the revert of the issue's earlier one. It has no plan. */
  revert?: Revert;
  /** By name, the blockers that have been seen to be done, and those that a person let it go on without. */
  clearedBlockers: Readonly<EventOf<"blockers_cleared">["blockers"]>;
}

export interface OpenRemark extends Remark {
  /** When it was read. */
  at: number;
  /** The latest that it has been given. */
  reply?: string;
}

/** The implementer's work since the last hand-over. It ends when the implementer hands over to review. */
export interface Unpushed {
  /** Saved in the mirror. */
  commit?: string;
  /** The head of the branch that the implementer was last given. */
  builtOn?: string;
  /** A head of the branch that was cut from a rewritten base, and that `commit` is to replace. */
  replaces?: string;
  conflicts: readonly string[];
  /** The base that the work was begun for, if a label has since named another. */
  formerBase?: string;
}

/** Counts for the bounded loops. They end when a person moves the issue. */
export interface Rounds {
  cycles: Readonly<Record<Cycle, number>>;
  /** The head, once for each time that it was put in the merge queue. */
  queued: readonly string[];
}

/** One visit to a stage. A wait in `hitl` interrupts a pass and does not end it. */
export interface Pass {
  stage: Place;
  /** The journal position at which it began. */
  start: number;
  /** Every failed attempt of this pass, oldest first. */
  failures: readonly Failure[];
  /** How many times work that was moved off a red base met conflicts. Each takes a run, and is no failed attempt. */
  catchUpConflicts: number;
  /** What people said to this pass's requests, by the request's key. */
  responses: Readonly<Record<string, Response>>;
  /** The gate as it was decided, without the helpers that were added later. */
  gate?: Gate;
  planned?: boolean;
  /** What this pass's review approved: the change from `mergeBase` to `commit`, knowing of so many `/steer`s. */
  approved?: { commit: string; mergeBase: string; summary: string; guidance: number };
}

/** The time in one place. Every move ends it. */
export interface Stay {
  /** In `hitl`: why, and the key and id of the comment that says so. */
  hold?: Hold & { notice?: string; commentId?: number };
  /** The comment that came with the move. In `hitl` or `parked` it is the one that asks. */
  request?: string;
  wait?: Wait & { since: number };
  activity?: { what: string; since: number };
  /** It is in line for the train. Any work on it, and any other wait but a passing error, takes it out. */
  ticket?: Ticket & { since: number };
  /** Work has begun. In `implement`, the issue then holds a pull request slot. */
  begun?: boolean;
  /** Failed attempts that count against `max_issue_attempts`. */
  attemptsUsed: number;
  /** Jobs in a row that ended in an error of git, the forge or the machine: the first at `since`, the last at `at`. */
  errors?: { count: number; since: number; at: number; lasting: boolean; inStep: boolean };
  /** What holds the issue up. Unlike the wait, it lasts through each new try, until one succeeds. */
  problem?: Problem & { detail: string; since: number };

  /** The forge does not show the move yet. */
  forgeBehind: boolean;
  /** Where the move started, until it has been read back from the forge. */
  movedFrom?: Place;
  /** The move ended the issue, and the forge has yet to close it. */
  closeAs?: "completed" | "not_planned";
  /** The move began a revert, and the forge has yet to reopen the issue. */
  reopens?: boolean;
  /** The forge's version of the issue when there was last nothing to do. */
  restsAt?: string;
}

/** How far the forge has been read, and the comments that are still to be written to it. */
export interface ForgeState {
  /** The id of the last entry read from the issue's history. */
  cursor: number;
  seenComments: readonly number[];
  /** Comments up to this id were acted on by a journal that has been lost. */
  handledUpTo: number;
  /** The text was edited while the journal was lost, and the edit has yet to have its effect. */
  unreadEdit?: boolean;
  /** The last comment sent to a remote forge. It may have been posted even if it is not confirmed. */
  lastPost?: { key: string; at: number; confirmed: boolean };
  /** Labels that a stalled worker may still add. */
  lateLabels: readonly EventOf<"label_in_doubt">[];
  outbox: readonly { key: string; text: string }[];
  /** The same for pull requests. */
  replies: readonly (Reply & { key: string; pullRequest: number })[];
  /** When the first of those was last sent. It may have been posted. */
  replyingAt?: number;
  /** Each `/remember` whose issue is still to be filed. With `triedAt`, it may have been. */
  lessons: readonly Lesson[];
  /** The forge's own dependencies. */
  blockers: readonly ForgeBlocker[];
}

export interface Lesson extends Omit<EventOf<"lesson_taught">, "type"> {
  key: string;
  triedAt?: number;
}

export interface Run {
  /** Counts from 1 within the issue. */
  run: number;
  /** The `start` of the pass that it belongs to. */
  pass: number;
  key: string;
  role: Role;
  agent: string;
  fallback?: boolean;
  /** In a fleet, whose workspace it ran in. */
  machine?: string;
  /** The issue's `revision` that its prompt had. */
  revision: number;
  /** The keys of the remarks that were open then. */
  remarks?: readonly string[];
  startedAt: number;
  /** Absent while it is under way, and after a crash in it. `guidance` counts the `/steer`s that it had seen. */
  end?: { at: number; result: RunResult; usage: Usage; commit?: string; guidance: number };
}

export interface Failure {
  reason: string;
  output?: string;
}

export interface Epic {
  /** Distinguishes this split's children from those of any other. */
  id: string;
  summary: string;
  /** The labels of `by_label` that its children have from it. */
  labels?: readonly string[];
  children: readonly (Child & { triedAt?: number; number?: number; state: ChildState })[];
}

/** The latest commit of the change, pushed or not. */
export function headOf({ unpushed, pullRequest, pushed }: Change): string | undefined {
  return unpushed.commit ?? pullRequest?.head ?? pushed?.commit;
}

/** The branches that the journal names, or else those that the issue would get now. */
export function branchesOf(issue: number, { change, labelBase }: IssueState, defaultBase: string): Branches {
  return change.branches ?? defaultBranches(issue, labelBase ?? defaultBase);
}

/** Whether the change is a revert that git alone has made, and that nothing has asked an agent to work on. */
export function isCleanRevert({ change: { revert }, understanding, pass, guidance }: IssueState): boolean {
  if (!revert || revert.needsReview || guidance.length > revert.guidance) return false;
  return understanding.feedback === undefined && pass.failures.length === 0;
}

/** The comments that reach prompts. */
export function standingComments({ comments }: IssueState): HeardComment[] {
  return comments.filter(({ deleted }) => !deleted);
}

/** The journal's copy of a plain comment. A directive in a review may have borrowed the same id. */
export function heardComment({ comments }: IssueState, id: number): HeardComment | undefined {
  return comments.find((comment) => comment.id === id && comment.key === undefined);
}

/** The commit in which each run's edits were saved, pushed or not. */
export function commitsOfRuns({ runs }: IssueState): string[] {
  return runs.flatMap(({ end }) => end?.commit ?? []);
}

export function hasUnposted({ forge }: IssueState): boolean {
  return forge.outbox.length + forge.replies.length + forge.lessons.length > 0;
}

export function isEdited(state: IssueState, { title, body }: { title: string; body: string }): boolean {
  return title !== state.title || body !== state.body || state.forge.unreadEdit === true;
}

/** The latest run with this key in the current pass. */
export function runInPass({ runs, pass }: IssueState, key: string): Run | undefined {
  return runs.findLast((run) => run.pass === pass.start && run.key === key);
}

/** Whether a `/steer` came too late for that run. */
export function missedGuidance(state: IssueState, key: string): boolean {
  return (runInPass(state, key)?.end?.guidance ?? 0) < state.guidance.length;
}

/** Whether an edit, a comment or a `/steer` came too late for that run. */
export function missedNews(state: IssueState, key: string): boolean {
  return runInPass(state, key)?.revision !== state.revision || missedGuidance(state, key);
}
