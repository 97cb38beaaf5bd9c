import { isDeepStrictEqual } from "node:util";
import type { Answer, Role } from "../../domain/answers.ts";
import type { Event, Hold, Response } from "../../domain/journal/events.ts";
import type { IssueState, Pass } from "../../domain/journal/state.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Heads, Workspace } from "../../ports/workspace.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { isUsable, type Sync } from "../sync/sync.ts";
import { findRun, type RunSpec, startRun } from "./agent-run.ts";
import { Halt } from "./halt.ts";

/**
 * One go at a stage's pass. A stage is plain sequential code over this class, and may be started over at any time:
 * finished runs and people's responses come back from the journal, so it soon stands where it stood.
 */
export class Step {
  readonly pipeline: Pipeline;
  readonly journal: Journal;
  readonly workspace: Workspace;
  /** Aborted when a person has overtaken the step, or the process is stopping. */
  readonly signal: AbortSignal;
  readonly #pass: Pass;
  readonly #sync: Sync;
  readonly #overtaken = new AbortController();
  #heads: Promise<Heads> | undefined;

  constructor(pipeline: Pipeline, journal: Journal, sync: Sync, shutdown: AbortSignal) {
    this.pipeline = pipeline;
    this.journal = journal;
    this.workspace = pipeline.repository.workspace(journal.number);
    this.signal = AbortSignal.any([shutdown, this.#overtaken.signal]);
    this.#pass = journal.state.pass;
    this.#sync = sync;
    journal.subscribe(() => {
      if (!this.isCurrent(journal.state)) this.#overtaken.abort();
    });
  }

  get number(): number {
    return this.journal.number;
  }

  get state(): IssueState {
    return this.journal.state;
  }

  get settings(): Settings {
    return this.pipeline.settings;
  }

  /** The base and the issue's branch, fetched once for this step. */
  heads(): Promise<Heads> {
    this.#heads ??= this.pipeline.repository.fetch(this.number);
    return this.#heads;
  }

  /** For after a long run, in which either may have moved. */
  fetchAgain(): Promise<Heads> {
    this.#heads = undefined;
    return this.heads();
  }

  /** Makes the workspace's files those of the commit. */
  async checkout(commit: string): Promise<void> {
    await this.workspace.checkout({ commit, base: (await this.heads()).base }, this.signal);
  }

  /** The answer of a run that the stage cannot do without. If the run fails, so does the attempt. */
  async run<R extends Role>(spec: RunSpec<R>): Promise<Answer<R>> {
    const earlier = findRun(this.state, spec);
    const run = earlier?.ok ? earlier : await startRun(this, spec);
    if (!run.ok) throw new Halt({ kind: "failed", reason: run.problem });
    return run.answer;
  }

  /** A helper's run. Its failure is returned, and is as final as an answer. */
  async tryRun<R extends Role>(spec: RunSpec<R>): ReturnType<typeof startRun<R>> {
    return findRun(this.state, spec) ?? startRun(this, spec);
  }

  /** A person's response to this request. Until there is one, the step ends here and the issue waits in `hitl`. */
  ask(hold: Hold, message: string): Response {
    const response = this.state.pass.responses[hold.key];
    if (!response) throw new Halt({ kind: "ask", hold, message });
    return response;
  }

  /** As `ask`, where nothing but `/approve` will do. */
  requireApproval(hold: Hold, message: string): void {
    if (this.ask(hold, message).kind !== "approval") throw new Halt({ kind: "ask", hold, message });
  }

  /** Appends to the journal, unless the step has been overtaken. */
  append(...events: readonly Event[]): Promise<void> {
    return this.journal.update(() => {
      this.assertCurrent();
      return events;
    });
  }

  /** Appends an event that this pass has not appended before. */
  async record(event: Event): Promise<void> {
    const soFar = this.journal.entries.slice(this.#pass.start);
    if (!soFar.some((entry) => isDeepStrictEqual(entry.event, event))) await this.append(event);
  }

  /** Reads the forge, and stops whatever the step is running if a person has overtaken it. */
  async refresh(): Promise<boolean> {
    const synced = await this.#sync();
    if (synced === "absent" || synced === "foreign") this.#overtaken.abort();
    return isUsable(synced);
  }

  /** Called before an effect that cannot be taken back: the forge must show, now, that it is still wanted. */
  async confirm(): Promise<void> {
    if (!(await this.refresh())) throw new Halt({ kind: "again" });
    this.assertCurrent();
  }

  isCurrent(state: IssueState): boolean {
    const { start, stage } = this.#pass;
    const inPass = state.place === stage && state.pass.start === start;
    return inPass && state.open && !state.paused && !this.#overtaken.signal.aborted;
  }

  assertCurrent(): void {
    if (this.signal.aborted || !this.isCurrent(this.state)) throw new Halt({ kind: "again" });
  }
}
