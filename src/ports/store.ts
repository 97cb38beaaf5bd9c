import type { IssueRef } from "../domain/issue.ts";
import type { Entry } from "../domain/journal/events.ts";
import type { Summary } from "../domain/journal/summary.ts";
import type { SharedRecords } from "../domain/records.ts";
import type { AgentReport, TranscriptLine } from "./agent.ts";

/** The right to append to one issue's journal. A later claim on the issue ends it. */
export interface Claim extends IssueRef {
  epoch: number;
}

export type SummaryRow = IssueRef & Summary;

/** From `start` until before `end`. */
export interface Period {
  start: number;
  end: number;
}

export interface Journals {
  claim(issue: IssueRef): Promise<Claim>;
  read(issue: IssueRef): Promise<readonly Entry[]>;
  /**
   * Adds the entries, replaces the summary and books the cost of any `run_finished`, all or nothing.
   * Throws `ClaimLost` if the claim is no longer the latest.
   */
  append(claim: Claim, entries: readonly Entry[], summary: Summary): Promise<void>;
  summary(issue: IssueRef): Promise<SummaryRow | undefined>;
  summariesOf(repo: string, numbers: readonly number[]): Promise<ReadonlyMap<number, SummaryRow>>;
  /** Unfinished issues, and those finished at or after `finishedSince` (the latest `limit` of them), by rising number. */
  summaries(repo: string, finishedSince?: number, limit?: number): Promise<readonly SummaryRow[]>;
  /** How many issues have a journal. */
  count(repo: string): Promise<number>;
  /** How many issues have `holdsPullRequest`. */
  countPullRequests(repo: string): Promise<number>;
  /** The lowest-numbered unfinished issues whose summary waits for this. */
  waitingFor(repo: string, cause: string, limit?: number): Promise<readonly number[]>;
  /** The issues whose summary has a problem, grouped by repository and scope. */
  heldUp(): Promise<readonly HeldUp[]>;
  /** Dollars reported by runs that finished in the period, in one repository or in all. */
  spent(period: Period, repo?: string): Promise<number>;
  /** How many of the runs that finished in the period reported no cost. */
  countUnpricedRuns(period: Period): Promise<number>;
}

/** What `preview` spends. No journal has these runs, but `spent` and `countUnpricedRuns` count them. */
export interface PreviewRuns {
  /** Books a run before it starts, as of unknown cost, so that a kill leaves a trace. */
  book(issue: IssueRef, at: number): Promise<Booking>;
  /** The repository's runs in the period. */
  list(period: Period, repo: string): Promise<readonly { at: number; costUsd?: number }[]>;
}

export interface Booking {
  /** Enters the cost at the run's end. A run that the provider turned away at no cost is struck out. */
  settle(report: AgentReport, at: number): Promise<void>;
}

export interface HeldUp {
  repo: string;
  scope: string;
  count: number;
  /** The lowest number among those that need a person, or else among all. */
  first: number;
  needsPerson: boolean;
}

export interface StoredLine extends TranscriptLine {
  /** Grows with each line stored. */
  id: number;
  run: number;
}

export interface Transcripts {
  append(issue: IssueRef, run: number, lines: readonly TranscriptLine[]): Promise<void>;
  /** Up to `limit` lines with an id above `after`, oldest first. */
  read(issue: IssueRef, after: number, limit: number): Promise<readonly StoredLine[]>;
  /** The issues that finished before `time` and still have a transcript. */
  finishedBefore(repo: string, time: number): Promise<readonly number[]>;
  remove(issue: IssueRef): Promise<void>;
}

export interface Pause {
  /** `all`, `provider:NAME` or `setup:REPO[:BRANCH]`. */
  scope: string;
  reason: string;
  /** Absent where only a person ends it. A pause that has run out is kept until cleared, for its `strikes`. */
  until?: number;
  /** How many times in a row it was imposed. */
  strikes: number;
}

export interface Pauses {
  list(): Promise<readonly Pause[]>;
  set(pause: Pause): Promise<void>;
  clear(scope: string): Promise<void>;
}

export interface Records<Value> {
  get(key: string): Promise<Value | undefined>;
  all(): Promise<ReadonlyMap<string, Value>>;
  set(key: string, value: Value): Promise<void>;
  delete(key: string): Promise<void>;
}

export interface Store {
  journals: Journals;
  previewRuns: PreviewRuns;
  transcripts: Transcripts;
  pauses: Pauses;
  records: { [Kind in keyof SharedRecords]: Records<SharedRecords[Kind]> };
  /** Runs `action` while nobody else holds the named lease, waiting in turn for it. `signal` ends the wait. */
  withLease<T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** The value stored under `key`. The first call stores `value`. */
  getOrSetFact(key: string, value: string): Promise<string>;
  getFact(key: string): Promise<string | undefined>;
}
