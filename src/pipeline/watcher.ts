import { isDeepStrictEqual } from "node:util";
import { mutex } from "../domain/async.ts";
import type { IssueHeader } from "../domain/issue.ts";
import type { Summary } from "../domain/journal/summary.ts";
import { earliestStage } from "../domain/labels.ts";
import { priorityOf } from "../domain/rules/decide.ts";
import { errorForLog } from "../domain/rules/problems.ts";
import { isWorkStage } from "../domain/rules/stages.ts";
import type { WebhookHint } from "../ports/forge-server.ts";
import { blockedBy } from "./blockers.ts";
import { isPaused } from "./pauses.ts";
import type { Pipeline } from "./pipeline.ts";
import { endOutage, noteError } from "./problems/outages.ts";
import { unsettledTrains, wakeTrain } from "./train/record.ts";

type Watched = Pick<
  Pipeline,
  "repo" | "settings" | "forge" | "store" | "clock" | "log" | "wake" | "pollMs" | "secrets" | "onStoreFailure"
>;

const MAX_POLLS = 10;
/** Covers a change that the last poll had not reached, and a forge whose clock differs from ours. */
const CATCH_UP_SLACK_MS = 120_000;

/** The one loop of a repository: it asks the forge what has changed, and wakes the issues that are ours. */
export class Watcher {
  readonly #watched: Watched;
  readonly #open = new Map<number, IssueHeader>();
  readonly #mutex = mutex();
  /** Changes that the list has shown, and no read of the issue has yet. */
  readonly #unread = new Map<number, { issue: IssueHeader; missed?: boolean; polls: number }>();
  /** Most changes are our own writes, which the next step has read before a poll gets to them. */
  readonly #readSincePoll = new Map<number, string | undefined>();
  #cursor: string | undefined;
  #cancel: (() => void) | undefined;
  #lastProblem: string | undefined;
  /** Until a poll has worked, an outage may be on record from before this process. */
  #failing = true;
  #paused = false;
  #stopped = false;
  /** What the last poll listed. A forge may list an unchanged issue again. */
  #lastListed = new Map<number, IssueHeader>();

  constructor(watched: Watched) {
    this.#watched = watched;
  }

  openIssues(): readonly IssueHeader[] {
    return [...this.#open.values()];
  }

  async start(): Promise<void> {
    const { store, repo, wake } = this.#watched;
    const known = await store.journals.summaries(repo, 0, 1);
    await this.poll();
    for (const { number, restsAt, finishedAt, labels } of known) {
      if (finishedAt === null && (restsAt === null || !this.#open.has(number))) wake(number, priorityOf(labels));
    }
    for (const { base } of await unsettledTrains(this.#watched)) wakeTrain(this.#watched, base);
    if (known.length > 0) await this.#catchUp(known.reduce((last, { updatedAt }) => Math.max(last, updatedAt), 0));
    if (!this.#stopped) this.#schedule();
  }

  /** A first poll lists open issues only. Closed ones may have been touched too, since the journal's last entry. */
  async #catchUp(lastEntryAt: number): Promise<void> {
    const { forge, store, repo, wake, pollMs } = this.#watched;
    const listed = await forge.listIssues(lastEntryAt - (forge.server ? CATCH_UP_SLACK_MS : 2 * pollMs));
    for (const issue of listed) {
      const { number, state, version } = issue;
      if (state !== "closed" || !(await store.journals.summary({ repo, number }))) continue;
      // No later poll lists this change, so a read that lags behind it must be noticed here too.
      if (version !== undefined) this.#unread.set(number, { issue, polls: 0 });
      wake(number);
    }
  }

  /** Polls once, and says whether any of our issues had changed. */
  async poll(): Promise<boolean> {
    const { repo, clock, pollMs } = this.#watched;
    const outage = `watch:${repo}`;
    try {
      const changed = await this.#wakeChanged();
      if (this.#failing) await endOutage(this.#watched, outage);
      this.#failing = false;
      return changed;
    } catch (error) {
      this.#failing = true;
      await noteError(this.#watched, outage, { for: "forge", error, nextTry: clock.now() + pollMs });
      throw error;
    }
  }

  #wakeChanged(): Promise<boolean> {
    return this.#mutex(async () => {
      const { forge, store, repo, wake } = this.#watched;
      const { issues, cursor } = await forge.changes(this.#cursor);
      const summaries = await store.journals.summariesOf(
        repo,
        issues.map(({ number }) => number),
      );
      const ours = this.#missed();
      const changed = issues.filter((issue) => !isDeepStrictEqual(issue, this.#lastListed.get(issue.number)));
      for (const issue of issues) {
        if (issue.state === "open") this.#open.set(issue.number, issue);
        else this.#open.delete(issue.number);
        const known = [this.#lastListed.get(issue.number)?.version, this.#readSincePoll.get(issue.number)];
        const repeated = issue.version !== undefined && known.includes(issue.version);
        if (repeated || !this.#needsRead(issue, summaries.get(issue.number))) continue;
        ours.push(issue.number);
        if (issue.version !== undefined) this.#unread.set(issue.number, { issue, polls: 0 });
      }
      ours.push(...(await this.#releasedFromPause()), ...(await blockedBy(this.#watched, changed)));
      const urgency = (number: number): number => priorityOf(this.#open.get(number)?.labels ?? []);
      // A review or a push changes a pull request's time, and may leave its version as it was.
      const pullRequests = changed.filter((issue) => issue.isPullRequest).map(({ number }) => number);
      const due = new Set([...ours, ...(await this.#issuesOf(pullRequests))]);
      for (const number of [...due].sort((one, other) => urgency(one) - urgency(other) || one - other))
        wake(number, urgency(number));
      // Only now, so that a failure above loses no change.
      this.#cursor = cursor;
      this.#readSincePoll.clear();
      this.#lastListed = new Map(issues.map((issue) => [issue.number, issue]));
      return ours.length > 0;
    });
  }

  /** Called with each read of an issue. A read that is older than the change which woke the issue means another wake. */
  noteRead({ number, version, updatedAt }: IssueHeader): void {
    this.#readSincePoll.set(number, version);
    const unread = this.#unread.get(number);
    if (!unread) return;
    if (version === unread.issue.version || updatedAt > unread.issue.updatedAt) this.#unread.delete(number);
    else unread.missed = true;
  }

  /** Wakes what a webhook names. The job for an issue that is not ours ends at once. */
  async hint({ issues, pullRequests }: WebhookHint): Promise<void> {
    for (const number of [...issues, ...(await this.#issuesOf(pullRequests))]) this.#watched.wake(number);
  }

  async stop(): Promise<void> {
    this.#cancel?.();
    this.#stopped = true;
    await this.#mutex(async () => undefined);
  }

  #missed(): number[] {
    for (const [number, unread] of this.#unread) {
      // Entries expire, since in a fleet another machine may make the read.
      if (unread.polls++ === MAX_POLLS) this.#unread.delete(number);
    }
    return [...this.#unread].flatMap(([number, { missed }]) => (missed ? [number] : []));
  }

  /** `summary` is undefined for an issue that has no journal. */
  #needsRead({ state, labels, version, commentCount }: IssueHeader, summary: Summary | undefined): boolean {
    if (summary) return summary.restsAt !== version;
    const stage = state === "open" ? earliestStage(this.#watched.settings.label_prefix, labels) : undefined;
    if (stage === undefined) return false;
    // At the start, one that waits for a person and has no comment holds nothing to act on.
    return isWorkStage(stage) || this.#cursor !== undefined || (stage !== "merged" && commentCount !== 0);
  }

  async #issuesOf(pullRequests: WebhookHint["pullRequests"]): Promise<number[]> {
    if (pullRequests.length === 0) return [];
    const { store, repo } = this.#watched;
    return (await store.journals.summaries(repo))
      .filter(
        ({ pullRequest }) => pullRequest !== null && (pullRequests === "all" || pullRequests.includes(pullRequest)),
      )
      .map(({ number }) => number);
  }

  /** `hydraflow resume` is another process, which can only clear the pause. */
  async #releasedFromPause(): Promise<readonly number[]> {
    const { store, repo } = this.#watched;
    const wasPaused = this.#paused;
    this.#paused = await isPaused(store);
    return wasPaused && !this.#paused ? (await store.journals.summaries(repo)).map(({ number }) => number) : [];
  }

  #schedule(): void {
    this.#cancel = this.#watched.clock.after(this.#watched.pollMs, async () => {
      const problem = await this.poll().then(() => undefined, errorForLog);
      if (problem !== undefined && problem !== this.#lastProblem && !this.#stopped) {
        this.#watched.log.warn(`Cannot read ${this.#watched.repo}, and will keep trying: ${problem}`);
      }
      this.#lastProblem = problem;
      if (!this.#stopped) this.#schedule();
    });
  }
}
