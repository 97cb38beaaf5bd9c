import type { Branches } from "../../domain/branches.ts";
import { BaseMissing } from "../../domain/errors.ts";
import type { Event } from "../../domain/journal/events.ts";
import { branchesOf, type IssueState, type Pass } from "../../domain/journal/state.ts";
import { isUnderReview } from "../../domain/people/holds.ts";
import { askPerson } from "../../domain/rules/outcome.ts";
import { type Settings, withLabelSettings } from "../../domain/settings.ts";
import { codeSpan } from "../../domain/text/format.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { Heads, Workspace } from "../../ports/workspace.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { isUsable, type Sync } from "../sync/sync.ts";
import { Halt } from "./step.ts";

/** The life cycle behind one `Step`: whether it may still act, and what it has fetched. Stages never see it. */
export class StepContext {
  readonly pipeline: Pipeline;
  readonly journal: Journal;
  readonly branches: Branches;
  readonly workspace: Workspace;
  /** Aborted when a person has interrupted the step, or the process is stopping. */
  readonly signal: AbortSignal;
  readonly releaseSlot: Job["releaseSlot"];
  readonly #pass: Pass;
  /** The step answers remarks while an approval is pending, and goes on whether or not that is given. */
  readonly #answersInHold: boolean;
  readonly #sync: Sync;
  readonly #interrupted = new AbortController();
  #heads: Promise<Heads> | undefined;

  constructor(pipeline: Pipeline, journal: Journal, sync: Sync, job: Job) {
    this.pipeline = pipeline;
    this.journal = journal;
    this.branches = branchesOf(journal.number, journal.state, pipeline.repository.defaultBase);
    this.workspace = pipeline.repository.workspace(journal.number, this.branches);
    this.signal = AbortSignal.any([job.signal, this.#interrupted.signal]);
    this.#pass = journal.state.pass;
    this.#answersInHold = journal.state.place === "hitl";
    this.#sync = sync;
    this.releaseSlot = job.releaseSlot;
    journal.subscribe(() => {
      if (!this.isCurrent(journal.state)) this.#interrupted.abort();
    });
  }

  get state(): IssueState {
    return this.journal.state;
  }

  get settings(): Settings {
    return withLabelSettings(this.pipeline.settings, this.state.settingLabels);
  }

  heads(): Promise<Heads> {
    this.#heads ??= this.#fetch();
    return this.#heads;
  }

  fetchAgain(): Promise<Heads> {
    this.#heads = undefined;
    return this.heads();
  }

  async fetchOtherBases(): Promise<string[]> {
    const { repository, settings } = this.pipeline;
    const { labelBase, change, merges, adopted } = this.state;
    if (adopted || (labelBase === undefined && change.retargetedAt === undefined && merges === 0)) return [];
    const labelled = Object.values(settings.by_label).map((own) => own.base_branch);
    const tips: string[] = [];
    for (const base of new Set([repository.defaultBase, change.unpushed.formerBase, ...labelled])) {
      if (base === undefined || base === this.branches.base) continue;
      try {
        tips.push((await repository.fetch({ ...this.branches, base })).base);
      } catch (error) {
        if (!(error instanceof BaseMissing)) throw error;
      }
    }
    return tips;
  }

  async checkout(commit: string): Promise<void> {
    await this.workspace.checkout({ commit, base: (await this.heads()).base }, this.signal);
  }

  append(...events: readonly Event[]): Promise<void> {
    return this.journal.update(() => {
      this.assertCurrent();
      return events;
    });
  }

  async record(event: Event): Promise<void> {
    if (!this.journal.shows(event)) await this.append(event);
  }

  /** Reads the forge, and stops whatever the step is running if a person has interrupted it. False if the read lagged. */
  async refresh(): Promise<boolean> {
    const synced = await this.#sync();
    if (synced === "absent" || synced === "foreign") this.#interrupted.abort();
    return isUsable(synced);
  }

  async confirm(): Promise<void> {
    if (!(await this.refresh())) throw new Halt({ kind: "again" });
    this.assertCurrent();
  }

  isCurrent(state: IssueState): boolean {
    const { start, stage } = this.#pass;
    const inStage = state.place === stage || (this.#answersInHold && isUnderReview(state));
    // A sync is about to send an issue with an outdated plan back, and the step may have its old base.
    const inPass = inStage && state.pass.start === start && state.planning.outdated === undefined;
    return inPass && state.open && !state.paused && !this.#interrupted.signal.aborted;
  }

  assertCurrent(): void {
    if (this.signal.aborted || !this.isCurrent(this.state)) throw new Halt({ kind: "again" });
  }

  async #fetch(): Promise<Heads> {
    const { repository } = this.pipeline;
    try {
      return await repository.fetch(this.branches);
    } catch (error) {
      if (!(error instanceof BaseMissing) || error.branch === repository.defaultBase) throw error;
      if (error.branch === this.state.labelBase) {
        const detail = `A label in \`by_label\` names the base ${codeSpan(error.branch)}, and there is no such branch.`;
        throw new Halt(askPerson({ cause: "missing_base", key: "base", detail }));
      }
      // The usual cause is a rename, after which the project's base has the new name.
      await this.append({ type: "branched", ...this.branches, base: repository.defaultBase });
      throw new Halt({ kind: "again" });
    }
  }
}
