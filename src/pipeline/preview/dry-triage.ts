import { type Answer, answerSchema } from "../../domain/answers.ts";
import { branchesOf, type IssueState } from "../../domain/journal/state.ts";
import type { RunResult } from "../../domain/journal/values.ts";
import type { Obstacle, Triaged } from "../../domain/report/preview.ts";
import { describeSpentBudget, dollars, isUnpriced, priced } from "../../domain/rules/spending.ts";
import { agentSettingsOfRun, type Settings, withLabelSettings } from "../../domain/settings.ts";
import type { Agent, AgentRequest } from "../../ports/agent.ts";
import { type Sources, withMaterial } from "../material/gather.ts";
import type { PlannedRun } from "../material/planned-run.ts";
import { GLOBAL_PAUSE, isPaused } from "../pauses.ts";
import type { Pipeline } from "../pipeline.ts";
import { hintsOf, objectionToClosing, promptForTriage } from "../stages/triage.ts";
import { tightestBudget } from "../step/limits.ts";
import { problemWith, readAnswer } from "../step/read-answer.ts";
import { snapshotOf } from "../sync/snapshot.ts";
import { mayStartWork } from "../sync/trust.ts";
import { SharedBudget } from "./shared-budget.ts";
import { isVouchedFor } from "./vouching.ts";

/** No other process may use its `repository`: a mirror takes one fetch at a time. */
export type PreviewPipeline = Sources &
  Pick<Pipeline, "repo" | "store" | "clock" | "log" | "dailyBudgetUsd" | "agentFor" | "fallbackFor" | "backlog">;

/** One issue's turn. */
export interface Turn {
  number: number;
  /** Names a workspace that no other turn is using. Turns share these, since a reset costs far less than a new one. */
  slot: number;
  /** Called for each run that did any work, however it ended. */
  onPaid(costUsd: number | undefined): void;
}

type Given = Pick<AgentRequest, "prompt" | "attachments" | "directory">;
type Subject = Turn & { state: IssueState; settings: Settings };

/** Ends a turn with no verdict. */
export class NoVerdict extends Error {
  readonly obstacle: Obstacle["cause"];

  constructor(obstacle: Obstacle["cause"], reason: string) {
    super(reason);
    this.obstacle = obstacle;
  }
}

const role = "triage";

const UNKNOWN_COST =
  "A run reported no cost, so the daily budget cannot stop this preview. " +
  "Ctrl-C does. If the agent reports tokens, give it `prices`.";

/** Triage with nothing done about its answer. It writes nothing to the forge, and to the store only what it spends. */
export class DryTriage {
  readonly #pipeline: PreviewPipeline;
  readonly #signal: AbortSignal;
  /** The tip of each base, which is fetched once. */
  readonly #tips = new Map<string, string>();
  /** Why each provider turned a run away. A pause in the store would hold up `run` too. */
  readonly #refusals = new Map<string, string>();
  readonly #trusted = new Map<string, Promise<boolean>>();
  readonly #budget: SharedBudget;
  #warnedOfCost = false;

  constructor(pipeline: PreviewPipeline, atOnce: number, signal: AbortSignal) {
    this.#budget = new SharedBudget(atOnce, () => this.#leftToday());
    this.#pipeline = pipeline;
    this.#signal = signal;
  }

  async triage(turn: Turn): Promise<Pick<Triaged, "answer" | "gateInput" | "objection">> {
    const pipeline = this.#pipeline;
    const { repo, forge, repository, store } = pipeline;
    const { number } = turn;
    // Its turn may come hours after the list was read.
    const issue = await forge.readIssue(number);
    if (issue?.state !== "open") throw new NoVerdict("closed", "It is no longer open.");
    const state = await snapshotOf(pipeline, issue);
    const settings = withLabelSettings(pipeline.settings, state.settingLabels);

    const branches = branchesOf(number, state, repository.defaultBase);
    const base = this.#tips.get(branches.base) ?? (await repository.fetch(branches)).base;
    this.#tips.set(branches.base, base);
    const workspace = repository.workspace(turn.slot, branches);
    await workspace.checkout({ commit: base, base }, this.#signal);

    const backlog = {
      openIssues: pipeline.backlog,
      summaryOf: (other: number) => store.journals.summary({ repo, number: other }),
    };
    // Nobody has labelled a backlog, so without this look-up triage would be shown none of it, and find no duplicate.
    const trusts = (login: string): Promise<boolean> => this.#trusts(login);
    const subject = { ...turn, state, settings, forge, backlog, trusts };
    const withholdFiles = !(await isVouchedFor(pipeline, issue, trusts));
    const run: PlannedRun = { number, state, role, base, withholdFiles, signal: this.#signal };
    const answer = await withMaterial(pipeline, run, async (context) =>
      this.#run(subject, {
        prompt: await promptForTriage(subject, context),
        attachments: context.attachments?.files,
        directory: workspace.directory,
      }),
    );
    return {
      answer,
      gateInput: { ...state.understanding, hints: hintsOf(answer), labels: state.labels },
      objection: answer.verdict === "close" ? objectionToClosing(subject, answer) : undefined,
    };
  }

  /** A run that the provider turns away goes to the fallback. */
  async #run(subject: Subject, given: Given): Promise<Answer<"triage">> {
    const answer = await this.#budget.spend(subject.settings.max_issue_cost_usd, async (budgetUsd) => {
      const result = await this.#runAgent(subject, given, budgetUsd);
      return result.kind === "unavailable" ? undefined : this.#answerIn(result, subject, budgetUsd);
    });
    return answer ?? this.#run(subject, given);
  }

  /** Runs the issue's agent and books the cost. */
  async #runAgent(subject: Subject, given: Given, budgetUsd: number): Promise<RunResult> {
    const { repo, store, clock, log } = this.#pipeline;
    const { number, state, settings } = subject;
    const { agent, fallback } = await this.#chooseAgent(state.settingLabels);
    if (await isPaused(store)) throw new NoVerdict("paused", GLOBAL_PAUSE.reason);
    this.#signal.throwIfAborted();

    const booking = await store.previewRuns.book({ repo, number }, clock.now());
    const report = await agent.run({
      ...{ ...given, role, budgetUsd, writable: false, signal: this.#signal },
      // Nobody may have vouched for the text, and a server may be able to write to the forge.
      withoutServers: true,
      issue: { number, title: state.title },
      schema: answerSchema(role),
      problemWith: (answer) => problemWith({ role }, answer),
      onTranscript: () => {},
    });
    const { result } = report;
    const usage = priced(report.usage, agentSettingsOfRun(settings, role, fallback).prices);
    if (result.kind !== "unavailable" || usage.costUsd) subject.onPaid(usage.costUsd);
    await booking.settle({ result, usage }, clock.now());

    if (result.kind === "unavailable") this.#refusals.set(agent.provider, result.reason);
    if (isUnpriced({ result, usage }) && !this.#signal.aborted && !this.#warnedOfCost) {
      this.#warnedOfCost = true;
      log.warn(UNKNOWN_COST);
    }
    return result;
  }

  async #answerIn(
    result: Exclude<RunResult, { kind: "unavailable" }>,
    { settings }: Subject,
    budgetUsd: number,
  ): Promise<Answer<"triage">> {
    if (result.kind === "failed") throw new NoVerdict("failed", result.reason);
    if (result.kind === "stopped") {
      // By a person, by the day's budget, or else by its own.
      this.#signal.throwIfAborted();
      await this.#leftToday();
      const limit = budgetUsd < settings.max_issue_cost_usd ? "its share of max_daily_cost_usd" : "max_issue_cost_usd";
      throw new NoVerdict("failed", `The run was stopped at its cap of ${dollars(budgetUsd)} (${limit}).`);
    }
    const parsed = readAnswer({ role }, result.answer, this.#pipeline.secrets());
    if (!parsed.ok) throw new NoVerdict("failed", parsed.problem);
    return parsed.answer;
  }

  /** The forge is asked once about each person. If it fails to answer, that grants nothing. */
  #trusts(login: string): Promise<boolean> {
    const trusted = this.#trusted.get(login) ?? mayStartWork(this.#pipeline, login).catch(() => false);
    this.#trusted.set(login, trusted);
    return trusted;
  }

  async #chooseAgent(labels: readonly string[]): Promise<{ agent: Agent; fallback?: true }> {
    const agent = await this.#pipeline.agentFor(role, labels);
    const refusal = this.#refusals.get(agent.provider);
    if (refusal === undefined) return { agent };
    const fallback = await this.#pipeline.fallbackFor(role, labels);
    if (fallback && !this.#refusals.has(fallback.provider)) return { agent: fallback, fallback: true };
    throw new NoVerdict("unavailable", `The agent is unavailable: ${refusal}`);
  }

  /** Read anew for each run, since other processes spend from the same budget. */
  async #leftToday(): Promise<number> {
    const { budgetUsd, leftUsd, repo } = await tightestBudget(this.#pipeline);
    if (leftUsd > 0) return leftUsd;
    const advice = "Raise max_daily_cost_usd, or wait until midnight UTC.";
    throw new NoVerdict("budget", describeSpentBudget(budgetUsd, repo, advice));
  }
}
