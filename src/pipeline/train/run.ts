import { isDeepStrictEqual } from "node:util";
import { defaultBranches } from "../../domain/branches.ts";
import { LastingError } from "../../domain/errors.ts";
import { endOfOutput } from "../../domain/network.ts";
import type { Train, TrainPass } from "../../domain/records.ts";
import type { Next } from "../../domain/rules/decide.ts";
import { scopes } from "../../domain/rules/problems.ts";
import { describeRedBase, isStillRed } from "../../domain/rules/red-base.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { issueList } from "../../domain/text/format.ts";
import { nextMove } from "../../domain/train/batch.ts";
import type { Job } from "../../ports/scheduler.ts";
import { isKnownRed, outputToKeep, updateVerdict } from "../checks/verdicts.ts";
import { suspectsOfCheck } from "../merges.ts";
import { isPaused } from "../pauses.ts";
import type { Pipeline } from "../pipeline.ts";
import { endOutage, noteOutage } from "../problems/outages.ts";
import { checkStack, keyOf, type Subject } from "./check.ts";
import { writeTrain } from "./record.ts";
import { hasNews, type Rider, readRiders, ticketFingerprint } from "./riders.ts";
import { type Car, stackOn } from "./stack.ts";

const CHECKS_KEPT = 100;
/** A rider wakes the train after each of its steps. These delays matter only if that wake is lost. */
const SOON_MS = 2000;
const LATER_MS = 30_000;

/** One stretch of a train's work, under the base's merge lease: it checks stacks until something can merge. */
export class TrainRun {
  readonly #pipeline: Pipeline;
  readonly #job: Job;
  #train: Train;

  constructor(pipeline: Pipeline, job: Job, train: Train) {
    this.#pipeline = pipeline;
    this.#job = job;
    this.#train = train;
  }

  async run(): Promise<Next> {
    try {
      for (;;) {
        const next = await this.#move();
        if (next) return next;
      }
    } finally {
      if (!this.#job.signal.aborted) await this.#save({ checking: undefined });
    }
  }

  /** Ends the train of a base that has been deleted. Each rider is woken to deal with that in its own step. */
  async disband(): Promise<Next> {
    await this.#forgetRedTip();
    await this.#save({ batch: [], turn: undefined, landing: undefined });
    for (const { number } of await readRiders(this.#pipeline, this.#train)) this.#pipeline.wake(number);
    return { kind: "rest" };
  }

  /** Returns undefined after a check, so that the line and the base are read again: both may have changed. */
  async #move(): Promise<Next | undefined> {
    const pipeline = this.#pipeline;
    const { landing, redTip } = this.#train;
    if (await this.#isHalted()) return this.#after("poll", LATER_MS);
    const riders = await readRiders(pipeline, this.#train);
    if (riders.length === 0 && !landing && !redTip) return this.#giveTurn(undefined);

    const { tip, isCurrent } = await this.#fetch(riders);
    if (!isCurrent) return this.#after("retry", SOON_MS);
    const isRed = await isKnownRed(pipeline, tip);
    if (redTip?.commit !== tip || !isRed) await this.#forgetRedTip();
    else if (riders.length === 0) await this.#judgeTip(redTip);
    // On a red base a batch that fails would tell nothing of its members.
    const stack = isRed ? [] : await stackOn(pipeline, tip, riders);
    await this.#save({ batch: stack.map(({ rider }) => rider.number) });
    const results = stack.map(({ tree }) => this.#resultsOf(tree));
    const move = nextMove(results, pipeline.settings.max_ci_reruns);

    if (move.kind === "land") return this.#land(stack.slice(0, move.count), tip);
    if (landing) return this.#settle(landing, tip);
    if (move.kind === "alone") return this.#giveTurn(riders[0]);
    const cars = stack.slice(0, move.count);
    const top = cars.at(-1);
    const issues = cars.map(({ rider }) => rider.number);
    if (top) await this.#check({ ...top, tip, issue: top.rider.number, issues, rerun: move.rerun });
    return undefined;
  }

  async #isHalted(): Promise<boolean> {
    return (await isPaused(this.#pipeline.store)) || !(await this.#pipeline.followsPolicy());
  }

  /** The base's tip, and whether every ticket is still valid. A rider with a stale one renews it or leaves the line. */
  async #fetch(riders: readonly Rider[]): Promise<{ tip: string; isCurrent: boolean }> {
    const { repository, settings } = this.#pipeline;
    const { base } = this.#train;
    // Asked for together, they are one fetch.
    const [{ base: tip }, ...heads] = await Promise.all([
      repository.fetch(defaultBranches(0, base)),
      ...riders.map(({ branch }) => repository.fetch({ base, head: branch })),
    ]);
    const pushedTo = riders.filter(({ ticket }, index) => heads[index]?.branch !== ticket.head);
    for (const { number } of pushedTo) this.#pipeline.wake(number);
    // These riders need no wake: the edit or the new settings that changed a fingerprint gave them one.
    const areRenewed = riders.every(({ ticket, state }) => ticket.fingerprint === ticketFingerprint(state, settings));
    return { tip, isCurrent: pushedTo.length === 0 && areRenewed && (await this.#confirm(riders)) };
  }

  /** Whether no rider has unread news on the forge. Those that have are woken to read it. */
  async #confirm(riders: readonly Rider[]): Promise<boolean> {
    const pipeline = this.#pipeline;
    if (!pipeline.forge.batches) return true;
    const news = await Promise.all(riders.map((rider) => hasNews(pipeline, rider)));
    for (const { number } of riders.filter((_, index) => news[index])) pipeline.wake(number);
    return !news.includes(true);
  }

  async #land(cars: readonly Car[], tip: string): Promise<Next> {
    const { forge, settings, clock, wake } = this.#pipeline;
    const riders = cars.map(({ rider }) => rider);
    const [[first], top] = [riders, cars.at(-1)];
    if (!first || !top) throw new Error("A stack that has passed is never empty.");
    if (!forge.batches) {
      await this.#save({ landing: this.#train.landing ?? { from: tip, issue: first.number } });
      return this.#giveTurn(first, { head: first.ticket.head, base: tip, fingerprint: first.ticket.fingerprint });
    }

    // Stacking took a moment, in which a person may have said stop.
    if (!(await this.#confirm(riders)) || (await this.#isHalted())) return this.#after("retry", SOON_MS);
    this.#job.signal.throwIfAborted();
    const common = { base: tip, baseBranch: this.#train.base, method: settings.merge_method, deadline: clock.now() };
    const requests = riders.map(({ ticket: { pullRequest, head, title, message } }) => ({
      ...{ pullRequest, head, title, message },
      ...common,
    }));
    const result = await forge.batches.merge(requests, top.tree);
    // If they merge one by one instead, only the change that caused the refusal has to wait.
    if (result.kind === "refused") return this.#giveTurn(first);
    await this.#save({ turn: undefined });
    for (const { number } of riders) wake(number);
    return this.#after("retry", SOON_MS);
  }

  /** A landing has ended, perhaps half way. Nothing else lands until the tip that it left has been checked. */
  async #settle({ from, issue }: NonNullable<Train["landing"]>, tip: string): Promise<undefined> {
    await this.#save({ turn: undefined });
    const tree = await this.#pipeline.repository.treeOf(tip);
    if (tip !== from && !this.#resultsOf(tree).includes(true)) await this.#judgeTip({ commit: tip, issue });
    await this.#save({ landing: undefined });
    return undefined;
  }

  /**
   * Checks the tip that part of a batch has left, and again with back-off while it fails. The train reports that itself,
   * since there may be no issue left in line to notice.
   */
  async #judgeTip({ commit, issue }: NonNullable<Train["redTip"]>): Promise<void> {
    const pipeline = this.#pipeline;
    const subject = { commit, tree: await pipeline.repository.treeOf(commit), tip: commit, issue, issues: [] };
    const where = { checker: "check_command", commit, signal: this.#job.signal } as const;
    const verdict = await updateVerdict(pipeline, where, async (known) => {
      if (isStillRed(known, pipeline.clock.now())) return undefined;
      const first = await this.#check({ ...subject, rerun: false });
      const result = first?.passed || known?.passed === false ? first : await this.#check({ ...subject, rerun: true });
      if (result?.command !== "setup_command") return result;
      const end = endOfOutput(outputToKeep(pipeline, result.output), 400);
      throw new LastingError(`setup_command fails on the base, so nothing can merge. ${end}`);
    });
    if (verdict?.passed !== false) return this.#forgetRedTip();

    const { base: branch } = this.#train;
    const suspects = await suspectsOfCheck(pipeline, commit);
    const failure = "fails check_command, after only a part of a batch has landed";
    const detail = describeRedBase({ branch, failure, output: verdict.output, suspects });
    const scope = scopes.base(pipeline.repo, branch);
    await this.#save({ redTip: { commit, issue } });
    await noteOutage(pipeline, scope, {
      for: "base",
      scope,
      detail,
      suspects,
      lasting: true,
      nextTry: verdict.recheckAt,
    });
  }

  async #forgetRedTip(): Promise<void> {
    if (this.#train.redTip === undefined) return;
    await endOutage(this.#pipeline, scopes.base(this.#pipeline.repo, this.#train.base));
    await this.#save({ redTip: undefined });
  }

  async #check(subject: Omit<Subject, "base"> & { tree: string }): ReturnType<typeof checkStack> {
    const { clock, log, settings } = this.#pipeline;
    const { issues, tree, rerun } = subject;
    const what = issues.length > 0 ? `${issueList(issues)} together` : "the tip that a part of a batch has left";
    log.info(`The merge train of ${this.#train.base} checks ${what}${rerun ? " again" : ""}.`);
    await this.#save({ turn: undefined, checking: { issues: [...issues], since: clock.now() } });
    const result = await checkStack(this.#pipeline, this.#job, { ...subject, base: this.#train.base });
    const { checks } = this.#train;
    const id = Math.max((checks.at(-1)?.id ?? 0) + 1, Math.floor(clock.now()));
    const flaky = (result?.passed && rerun) || undefined;
    const refused = result?.refused?.map((entry) => redact(entry, this.#pipeline.secrets()));
    const key = keyOf(tree, settings);
    const added = result ? [{ id, key, issues: [...issues], passed: result.passed, flaky, refused }] : [];
    await this.#save({ checking: undefined, checks: [...checks, ...added].slice(-CHECKS_KEPT) });
    return result;
  }

  #resultsOf(tree: string): boolean[] {
    const key = keyOf(tree, this.#pipeline.settings);
    return this.#train.checks.filter((check) => check.key === key).map(({ passed }) => passed);
  }

  /** The rider merges in a step of its own. The train goes on once it has left the line, merged or not. */
  async #giveTurn(rider: Rider | undefined, passed?: TrainPass): Promise<Next> {
    const { turn, redTip } = this.#train;
    if (!rider) {
      await this.#save({ batch: [], turn: undefined });
      return redTip ? this.#after("poll", LATER_MS) : { kind: "rest" };
    }
    if (turn?.issue !== rider.number || !isDeepStrictEqual(turn.passed, passed)) {
      await this.#save({ turn: { issue: rider.number, since: this.#pipeline.clock.now(), passed } });
      this.#pipeline.wake(rider.number);
    }
    return this.#after("retry", LATER_MS);
  }

  async #save(changed: Partial<Train>): Promise<void> {
    const train = { ...this.#train, ...changed };
    if (JSON.stringify(train) === JSON.stringify(this.#train)) return;
    // In a fleet, the job may be another worker's by now.
    this.#job.signal.throwIfAborted();
    await writeTrain(this.#pipeline, train);
    this.#train = train;
  }

  #after(kind: "retry" | "poll", ms: number): Next {
    return { kind, at: this.#pipeline.clock.now() + ms };
  }
}
