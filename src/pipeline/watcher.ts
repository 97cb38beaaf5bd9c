import { messageOf } from "../domain/errors.ts";
import type { IssueHeader } from "../domain/issue.ts";
import { earliestStage } from "../domain/labels.ts";
import { isPaused } from "./global-pause.ts";
import { inTurn } from "./in-turn.ts";
import type { Pipeline } from "./pipeline.ts";

type Watched = Pick<Pipeline, "repo" | "settings" | "forge" | "store" | "clock" | "log" | "wake">;

/** The one loop of a repository: it asks the forge what has changed, and wakes the issues that are ours. */
export class Watcher {
  readonly #watched: Watched;
  readonly #intervalMs: number;
  readonly #open = new Map<number, IssueHeader>();
  readonly #inTurn = inTurn();
  #cursor: string | undefined;
  #cancel: (() => void) | undefined;
  #lastProblem: string | undefined;
  #paused = false;

  constructor(watched: Watched, intervalMs: number) {
    this.#watched = watched;
    this.#intervalMs = intervalMs;
  }

  openIssues(): readonly IssueHeader[] {
    return [...this.#open.values()];
  }

  async start(): Promise<void> {
    const { store, repo, wake } = this.#watched;
    await this.poll();
    for (const { number } of await store.journals.summaries(repo)) wake(number);
    this.#schedule();
  }

  /** Looks once, and says whether it woke anything. */
  poll(): Promise<boolean> {
    return this.#inTurn(async () => {
      const { forge, wake } = this.#watched;
      const { issues, cursor } = await forge.changes(this.#cursor);
      const ours: number[] = [];
      for (const issue of issues) {
        if (issue.state === "open") this.#open.set(issue.number, issue);
        else this.#open.delete(issue.number);
        if (await this.#isOurs(issue)) ours.push(issue.number);
      }
      this.#cursor = cursor;
      ours.push(...(await this.#releasedFromPause()));
      for (const number of ours.sort((one, other) => one - other)) wake(number);
      return ours.length > 0;
    });
  }

  async stop(): Promise<void> {
    this.#cancel?.();
    this.#cancel = undefined;
    await this.#inTurn(async () => undefined);
  }

  async #isOurs({ number, state, labels }: IssueHeader): Promise<boolean> {
    const { settings, store, repo } = this.#watched;
    if (state === "open" && earliestStage(settings.label_prefix, labels)) return true;
    return (await store.journals.summary({ repo, number })) !== undefined;
  }

  /** `hydraflow resume` is another process, which can only clear the pause. */
  async #releasedFromPause(): Promise<readonly number[]> {
    const { store, repo } = this.#watched;
    const wasPaused = this.#paused;
    this.#paused = await isPaused(store);
    return wasPaused && !this.#paused ? (await store.journals.summaries(repo)).map(({ number }) => number) : [];
  }

  #schedule(): void {
    this.#cancel = this.#watched.clock.after(this.#intervalMs, async () => {
      const problem = await this.poll().then(() => undefined, messageOf);
      if (problem !== undefined && problem !== this.#lastProblem) {
        this.#watched.log.warn(`Cannot read the forge, and will keep trying: ${problem}`);
      }
      this.#lastProblem = problem;
      if (this.#cancel) this.#schedule();
    });
  }
}
