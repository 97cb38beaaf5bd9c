import type { Answer, Parsed, Role } from "../../domain/answers.ts";
import type { Attachment } from "../../domain/attachments.ts";
import type { Branches } from "../../domain/branches.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import type { Event, EventOf } from "../../domain/journal/events.ts";
import type { Failure, IssueState } from "../../domain/journal/state.ts";
import type { Summary } from "../../domain/journal/summary.ts";
import type { Hold, Response, Suspect } from "../../domain/journal/values.ts";
import type { ApprovalCause } from "../../domain/people/holds.ts";
import type { Trial } from "../../domain/proof/experiments.ts";
import type { TrialResult } from "../../domain/proof/results.ts";
import type { BaseResult, BaseVerdict, Train } from "../../domain/records.ts";
import type { Outcome } from "../../domain/rules/outcome.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Ahead } from "../../domain/train/line.ts";
import type { Forge, IssueWriter } from "../../ports/forge.ts";
import type { Heads, History, Saved, Workspace } from "../../ports/workspace.ts";
import type { PromptContext } from "../prompts/context.ts";

/**
 * All that a stage may use. A stage is plain sequential code over this, and may be started over at any time: finished
 * runs, checks and people's responses come back from the journal, so it soon stands where it stood.
 */
export interface Step {
  readonly repo: string;
  readonly number: number;
  /** The latest state, so it changes during the step. */
  readonly state: IssueState;
  /** With those of the issue's labels, which may change during the step too. */
  readonly settings: Settings;
  readonly branches: Branches;
  /** Comments and labels are written from the journal, so a stage cannot write them. */
  readonly forge: Omit<Forge, keyof IssueWriter | "deleteBranch">;
  readonly repository: History;
  readonly workspace: Pick<Workspace, "commit" | "editedCommit" | "ignoredFiles">;
  readonly backlog: Backlog;
  readonly train: TrainView;
  now(): number;
  /** The files of the issue and of the comments that reach prompts. None is downloaded. */
  attachments(): Promise<readonly Attachment[]>;

  /** The commits that the two branches are at, fetched once for this step. */
  heads(): Promise<Heads>;
  /** For after a long run, in which either may have moved. */
  fetchAgain(): Promise<Heads>;
  /** The tips of the other bases that the issue's branch may have been cut from, or brought up to date with. */
  otherBases(): Promise<readonly string[]>;
  /** Makes the workspace's files those of the commit, and runs `setup_command`. The step ends here if that fails on the base too. */
  setUp(commit: string): Promise<void>;
  /** The issue's unpushed commit, if it has one and this machine can get it. */
  unpushedCommit(): Promise<string | undefined>;
  /** In a fleet, lets other machines get this unpushed commit. */
  share(commit: string): Promise<void>;
  /** The files in which a patch adds one of the pipeline's own secrets. */
  filesWithSecrets(patch: string): string[];
  /** Whether a change to this file needs a person's approval before it is pushed. */
  isProtected(path: string): boolean;

  /** The answer of a run that the stage cannot do without. If the run fails, so does the attempt. */
  run<R extends Role>(spec: RunSpec<R>): Promise<Answer<R>>;
  /** A helper's run. Its failure is returned, and is as final as an answer. */
  tryRun<R extends Role>(spec: RunSpec<R>): Promise<Parsed<R>>;
  /**
   * Why `check_command` does not pass on the subject, or nothing if it does, if only on a rerun. The step ends here if the
   * base's tip is at fault. A pass is never paid for twice. It gives up the step's slot, so start no run after it.
   */
  check(subject: CheckSubject): Promise<CheckFailure | undefined>;
  /** The last such check, without running one. */
  lastCheck(subject: CheckSubject): EventOf<"checked"> | undefined;
  /** The result of one of proof's trials, with a failure confirmed. Like a check, it may give up the step's slot. */
  trial(trial: Trial, purpose: EventOf<"tried">["purpose"]): Promise<TrialResult>;
  /** How the base's tip fails its checks, if any issue has found that it does. */
  knownBaseFailure(): Promise<string | undefined>;
  /** Shares with all issues what the forge's checks say of the base's tip, if `judge` has news of that. */
  updateForgeVerdict(
    judge: (known: BaseVerdict | undefined) => Promise<BaseResult | undefined>,
  ): Promise<BaseVerdict | undefined>;

  /** A person's response to this request. Until there is one, the step ends here and the issue waits in `hitl`. */
  ask(hold: Hold & { cause: Exclude<Hold["cause"], ApprovalCause> }, message: string): Response;
  /** The step ends here until a person has approved this very subject. */
  requireApproval(approval: Approval, message: string): void;
  isApproved(cause: ApprovalCause, subject: Approval["subject"]): boolean;

  /** Appends to the journal. The step ends here if a person has interrupted it. */
  append(...events: readonly Event[]): Promise<void>;
  /** As `append`, unless the state already shows the event. For what a replay comes past again. */
  record(event: Event): Promise<void>;
  /** Appends what has happened on the forge, even if a person has just interrupted the step. */
  recordEffect(events: Event | ((state: IssueState) => readonly Event[])): Promise<void>;

  /** Reads the forge, and ends the step if people no longer want it. Call it before what cannot be taken back. */
  confirm(): Promise<void>;
  /** Confirms, journals the intent, and pushes its commit. False if the branch was no longer at `expected`. */
  push(intent: EventOf<"pushing" | "replayed" | "updating">, expected: string | undefined): Promise<boolean>;
  /** The step ends here while a blocker is open, and asks about one that never will be done. Each run does this first. */
  awaitBlockers(): Promise<void>;
  /** The step ends here during `hydraflow pause`, or if this process no longer follows its fleet's policy. */
  assertNotPaused(): Promise<void>;
  /** Runs `action` while no other issue holds this lease. Each base has its own for `merge`, which its train takes too. */
  withLease<T>(name: "merge" | "pull-requests", action: () => Promise<T>): Promise<T>;
  /** Lets another issue have the step's slot. Start no run after it. */
  releaseSlot(): void;
}

/** The train of the issue's base. */
export interface TrainView {
  read(): Promise<Train>;
  /** For a ticket, as the issue and the settings stand now. */
  fingerprint(): string;
  /** Whether the base's tip, freshly fetched, is known to fail `check_command`. */
  isBaseRed(): Promise<boolean>;
}

/** The repository's other issues. */
export interface Backlog {
  /** As last seen. */
  openIssues(): Promise<readonly IssueHeader[]>;
  summaryOf(issue: number): Promise<Summary | undefined>;
  /** How many have an open pull request, or have begun one. */
  countPullRequests(): Promise<number>;
  unfinished(): Promise<readonly (Summary & { number: number })[]>;
  /** The one whose conflict this change must wait for. `base` is the tip, with which the head has these conflicts. */
  readAhead(change: { head: string; base: string; conflicts?: readonly string[] }): Promise<Ahead | undefined>;
  /** Those that have merged into the base since the head left it, oldest first. */
  mergedSince(head: string, tip: string): Promise<readonly Suspect[]>;
  /** Those that merged between the last commit that passed and the first that failed. `tip` is red. */
  suspectsOf(tip: string, passedOn: (commit: string) => Promise<boolean | undefined>): Promise<Suspect[]>;
}

export interface RunSpec<R extends Role> {
  role: R;
  /** Names the run within its pass. Build it from counters and commit ids, never from anyone's text. */
  key: string;
  prompt(context: PromptContext): string | Promise<string>;
  /** The commit whose files the agent sees. By default, the freshly fetched base. */
  commit?: string;
  /** Where that is safe, the agent may run code, in a clone that is then thrown away. */
  runsCode?: true;
  /** Puts the workspace's files in place, instead of a checkout of `commit`. */
  prepare?(): Promise<void>;
  /** What is wrong with an answer that fits the schema, if anything. */
  reject?(answer: Answer<R>): string | undefined;
  /** Makes the run writable: commits its edits, however it ended, before its result is journalled. A refusal fails it. */
  save?(answer: Answer<R> | undefined): Promise<Saved>;
}

/** A commit, or a trial merge of one with a base. */
export interface CheckSubject {
  commit: string;
  trial?: { base: string; merged: string };
}

/** `old_base`: the commit was built on this red base, and the base has moved since. */
export type CheckFailure = ({ cause: "change" } & Failure) | { cause: "old_base"; base: string };

export interface Approval {
  cause: ApprovalCause;
  /** Exactly what is approved: commit ids, a planner's round or a journal position. Any other needs its own approval. */
  subject: readonly [string | number, ...(string | number | undefined)[]];
  detail: string;
}

/** Ends a step early with this outcome, from however deep in it. Stages never catch it. */
export class Halt extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(`The step halted: ${outcome.kind}`);
    this.outcome = outcome;
  }
}
