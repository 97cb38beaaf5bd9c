import { answerSchema, type Parsed, parseAnswer, type Role } from "../../domain/answers.ts";
import { messageOf } from "../../domain/errors.ts";
import { type IssueState, runInPass } from "../../domain/journal/state.ts";
import type { RunResult } from "../../domain/journal/values.ts";
import { serversFor } from "../../domain/mcp-settings.ts";
import { blockersInForce, nameOf } from "../../domain/rules/blockers.ts";
import { priced } from "../../domain/rules/spending.ts";
import { agentSettingsOfRun } from "../../domain/settings.ts";
import type { CommandResult } from "../../ports/workspace.ts";
import { withMaterial } from "../material/gather.ts";
import type { PromptContext } from "../prompts/context.ts";
import { shareUnpushed } from "../unpushed.ts";
import type { StepContext } from "./context.ts";
import { GuidanceRelay } from "./guidance-relay.ts";
import { budgetForRun } from "./limits.ts";
import { assertServersWork, chooseAgent, updatePauses } from "./providers.ts";
import { problemWith, readAnswer } from "./read-answer.ts";
import { recordRefusals } from "./refusals.ts";
import { Halt, type RunSpec } from "./step.ts";
import { TranscriptWriter } from "./transcript-writer.ts";

/** How the run with this key ended, if it has in this pass. */
export function findRun<R extends Role>(state: IssueState, { role, key }: RunSpec<R>): Parsed<R> | undefined {
  const result = runInPass(state, key)?.end?.result;
  if (result?.kind === "answer") return parseAnswer(role, result.answer);
  return result?.kind === "failed" ? { ok: false, problem: result.reason } : undefined;
}

/** Runs an agent and journals the result. The step halts if the run was stopped or the provider refused it. */
export async function startRun<R extends Role>(step: StepContext, spec: RunSpec<R>): Promise<Parsed<R>> {
  const { pipeline, workspace, signal, state: before } = step;
  await budgetForRun(step);
  await assertServersWork(pipeline, serversOf(step, spec.role, before));
  await chooseAgent(pipeline, spec.role, step.state.settingLabels);

  const { base } = await step.heads();
  const { commit = base } = spec;
  /** `scratchSetup` is how `setup_command` went, where `directory` is a clone to run code in. */
  const runIn = async (directory: string, scratchSetup?: CommandResult): Promise<Parsed<R>> => {
    await recordRefusals(step.journal, scratchSetup?.refused);
    const run = { number: step.journal.number, state: step.state, role: spec.role, base, commit: spec.commit, signal };
    return withMaterial(pipeline, run, (context) =>
      runAgent(step, spec, { ...context, scratchSetup }, { directory, before }),
    );
  };
  if (!spec.runsCode || !pipeline.mayRunCode) {
    await (spec.prepare ? spec.prepare() : step.checkout(commit));
    return runIn(workspace.directory);
  }
  if (pipeline.settings.setup_command) await step.append({ type: "began", activity: "setup" });
  return workspace.withScratchClone({ commit, base }, signal, runIn);
}

/** `before` is the state by which the run was allowed. */
async function runAgent<R extends Role>(
  step: StepContext,
  spec: RunSpec<R>,
  context: PromptContext,
  { directory, before }: { directory: string; before: IssueState },
): Promise<Parsed<R>> {
  const { pipeline, journal } = step;
  const { number, state, attachments, scratchSetup } = context;
  const { role, key } = spec;
  const { base } = await step.heads();
  const prompt = await spec.prompt(context);
  const { files = [], leftOut = [] } = attachments ?? {};
  await step.record({ type: "attachments_read", given: files.map(({ name }) => name), leftOut });

  // Asked again, since a long set-up leaves time for a pause to begin or for others to spend the day's budget.
  const budgetUsd = await budgetForRun(step);
  const { settings } = step;
  const servers = serversOf(step, role, state);
  await assertServersWork(pipeline, servers);
  const { agent, fallback } = await chooseAgent(pipeline, role, step.state.settingLabels);
  // Or for a person to steer, or to name a blocker. To start over now costs nothing.
  const blockersIn = (one: IssueState): string => blockersInForce(one, settings.forge.repo).map(nameOf).join();
  if (step.state.guidance.length > state.guidance.length || blockersIn(step.state) !== blockersIn(before)) {
    throw new Halt({ kind: "again" });
  }
  const run = step.state.runs.length + 1;
  const remarks = state.change.remarks.map((remark) => remark.key);
  const seen = { base, revision: state.revision, remarks: remarks.length > 0 ? remarks : undefined };
  const who = { role, agent: agent.provider, fallback, machine: pipeline.machine };
  await step.append({ type: "run_started", run, key, ...who, ...seen });
  const transcript = new TranscriptWriter(pipeline, number, run);
  transcript.write({ kind: "prompt", text: prompt });
  const relay = new GuidanceRelay(journal, state.guidance.length);
  const refused: string[] = [];
  const report = await agent.run({
    role,
    issue: { number, title: step.state.title },
    prompt,
    attachments: files,
    schema: answerSchema(role),
    problemWith: (answer) => problemWith(spec, answer),
    budgetUsd,
    writable: spec.save !== undefined,
    mayRun: scratchSetup !== undefined,
    withoutServers: servers.length === 0,
    directory,
    signal: AbortSignal.any([step.signal, relay.restart]),
    onSteerable: (send) =>
      relay.connect((text) => {
        transcript.write({ kind: "prompt", text });
        return send(text);
      }),
    onTranscript: (line) => transcript.write(line),
    onRefused: (entry) => refused.push(entry),
  });

  relay.close();

  const { result, commit } = await conclude(
    spec,
    relay.restart.aborted ? { kind: "stopped" } : report.result,
    pipeline.secrets(),
  );
  if (commit !== undefined) await shareUnpushed(pipeline, journal, commit);
  const { prices, model } = agentSettingsOfRun(settings, role, fallback);
  const usage = priced(report.usage, prices);
  if (result.kind === "answer") transcript.write({ kind: "note", text: `Answer: ${JSON.stringify(result.answer)}` });
  if (result.kind === "failed") transcript.write({ kind: "note", text: result.reason });
  await journal.append({ type: "run_finished", run, result, usage, commit, guidance: relay.delivered });
  await recordRefusals(journal, refused);
  await transcript.close();
  await updatePauses(pipeline, { provider: agent.provider, model, servers }, result);

  step.assertCurrent();
  const ended = findRun(step.state, spec);
  if (!ended) throw new Halt({ kind: "again" });
  return ended;
}

/** The names of the run's MCP servers. Text that nobody has approved must not steer their tools, so it gets none. */
function serversOf({ settings }: StepContext, role: Role, { unvouched }: IssueState): string[] {
  return serversFor(settings.mcp_servers, { role, withoutServers: unvouched !== undefined }).map(([name]) => name);
}

/** Validates the answer, and saves the edits. */
async function conclude<R extends Role>(
  spec: RunSpec<R>,
  result: RunResult,
  secrets: readonly string[],
): Promise<{ result: RunResult; commit?: string }> {
  const failed = (reason: string): RunResult => ({ kind: "failed", reason });
  const parsed = result.kind === "answer" ? readAnswer(spec, result.answer, secrets) : undefined;
  try {
    const { commit, refusal } = (await spec.save?.(parsed?.ok ? parsed.answer : undefined)) ?? {};
    if (!parsed) return { result, commit };
    if (refusal !== undefined) return { result: failed(refusal), commit };
    return { result: parsed.ok ? { kind: "answer", answer: parsed.answer } : failed(parsed.problem), commit };
  } catch (error) {
    // The run has been paid for, so it must be journalled, and count as an attempt.
    return { result: failed(`The edits could not be committed: ${messageOf(error)}`) };
  }
}
