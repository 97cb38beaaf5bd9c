import { type Answer, answerSchema, type Parsed, parseAnswer, type Role } from "../../domain/answers.ts";
import { messageOf } from "../../domain/errors.ts";
import type { RunResult } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { redactAll } from "../../domain/rules/secrets.ts";
import { priced } from "../../domain/rules/spending.ts";
import { agentSettingsFor } from "../../domain/settings.ts";
import type { Saved } from "../../ports/workspace.ts";
import type { PromptContext } from "../prompts/context.ts";
import { shareDraft } from "../unpushed.ts";
import { GuidanceRelay } from "./guidance-relay.ts";
import { Halt } from "./halt.ts";
import { clearToRun, noteProvider } from "./limits.ts";
import type { Step } from "./step.ts";
import { TranscriptWriter } from "./transcript-writer.ts";

export interface RunSpec<R extends Role> {
  role: R;
  /** Names the run within its pass. */
  key: string;
  prompt(context: PromptContext): string | Promise<string>;
  /** Puts the files in place. By default the agent sees the freshly fetched base. */
  prepare?(): Promise<void>;
  /** What is wrong with an answer that fits the schema, if anything. */
  reject?(answer: Answer<R>): string | undefined;
  /** Makes the run writable: commits its edits, however it ended, before its result is journalled. A refusal fails it. */
  save?(answer: Answer<R> | undefined): Promise<Saved>;
}

/** How the run with this key ended, if it has in this pass. */
export function findRun<R extends Role>(state: IssueState, { role, key }: RunSpec<R>): Parsed<R> | undefined {
  const result = state.runs.findLast((run) => run.pass === state.pass.start && run.key === key)?.end?.result;
  if (result?.kind === "answer") return parseAnswer(role, result.answer);
  return result?.kind === "failed" ? { ok: false, problem: result.reason } : undefined;
}

/** Runs an agent and journals the result. An ending that is not the run's own doing halts the step. */
export async function startRun<R extends Role>(step: Step, spec: RunSpec<R>): Promise<Parsed<R>> {
  const { pipeline } = step;
  const { role, key } = spec;
  const agent = await pipeline.agentFor(role);
  await clearToRun(step, agent.provider);

  const { base } = await step.heads();
  await (spec.prepare ? spec.prepare() : step.checkout(base));
  const guidance = await pipeline.repository.guidance(base);
  const { state } = step;
  const prompt = await spec.prompt({ number: step.number, state, settings: step.settings, guidance });

  // Asked again, since a long set-up leaves time for a pause to begin or for others to spend the day's budget.
  const budgetUsd = await clearToRun(step, agent.provider);
  const run = step.state.runs.length + 1;
  await step.append({ type: "run_started", run, key, role, agent: agent.provider, base, machine: pipeline.machine });
  const transcript = new TranscriptWriter(pipeline, step.number, run);
  transcript.write({ kind: "prompt", text: prompt });
  const relay = new GuidanceRelay(step.journal, state.steering.length);
  const report = await agent.run({
    role,
    issue: { number: step.number, title: step.state.title },
    prompt,
    schema: answerSchema(role),
    problemWith: (answer) => problemOf(judge(spec, answer)),
    budgetUsd,
    writable: spec.save !== undefined,
    directory: step.workspace.directory,
    signal: AbortSignal.any([step.signal, relay.restart]),
    onSteerable: (send) =>
      relay.connect((text) => {
        transcript.write({ kind: "prompt", text });
        return send(text);
      }),
    onTranscript: (line) => transcript.write(line),
  });

  relay.close();

  const { result, commit } = await conclude(
    spec,
    relay.restart.aborted ? { kind: "stopped" } : report.result,
    pipeline.secrets(),
  );
  if (commit !== undefined) await shareDraft(pipeline, step.journal, commit);
  const usage = priced(report.usage, agentSettingsFor(step.settings, role).prices);
  if (result.kind === "answer") transcript.write({ kind: "note", text: `Answer: ${JSON.stringify(result.answer)}` });
  if (result.kind === "failed") transcript.write({ kind: "note", text: result.reason });
  await step.journal.append({ type: "run_finished", run, result, usage, commit });
  await transcript.close();
  await noteProvider(step, agent.provider, result);

  step.assertCurrent();
  const ended = findRun(step.state, spec);
  if (!ended) throw new Halt({ kind: "again" });
  return ended;
}

function judge<R extends Role>(spec: RunSpec<R>, raw: unknown): Parsed<R> {
  const parsed = parseAnswer(spec.role, raw);
  const problem = parsed.ok ? spec.reject?.(parsed.answer) : undefined;
  return problem === undefined ? parsed : { ok: false, problem };
}

function problemOf(parsed: Parsed<Role>): string | undefined {
  return parsed.ok ? undefined : parsed.problem;
}

/** Validates the answer, and saves the edits. The answer is cleared of secrets first: it becomes the commit's message. */
async function conclude<R extends Role>(
  spec: RunSpec<R>,
  result: RunResult,
  secrets: readonly string[],
): Promise<{ result: RunResult; commit?: string }> {
  const failed = (reason: string): RunResult => ({ kind: "failed", reason });
  const parsed = result.kind === "answer" ? judge(spec, redactAll(result.answer, secrets)) : undefined;
  try {
    const { commit, refusal } = (await spec.save?.(parsed?.ok ? parsed.answer : undefined)) ?? {};
    if (!parsed) return { result, commit };
    if (refusal !== undefined) return { result: failed(refusal), commit };
    return {
      result: parsed.ok
        ? { kind: "answer", answer: parsed.answer }
        : failed(`The answer is not valid: ${parsed.problem}`),
      commit,
    };
  } catch (error) {
    // The run has been paid for, so it must be journalled, and count as an attempt.
    return { result: failed(`The edits could not be committed: ${messageOf(error)}`) };
  }
}
