import type { AgentSettings } from "../../domain/settings.ts";
import type { Agent, AgentReport, AgentRequest } from "../../ports/agent.ts";
import { buildEnvironment } from "../../process/environment.ts";
import { type AgentContext, type Progress, resultWithoutAnswer, runProgram, unlessStopped } from "../program.ts";
import { profileOf } from "./profiles.ts";
import { Session } from "./session.ts";

const INSTALL_HINT = "Install the agent, or correct its `command`, such as [gemini, --acp].";

/** Any program that speaks the Agent Client Protocol on its standard input and output. */
export function createAcpAgent(agent: AgentSettings, context: AgentContext): Agent {
  const argv = agent.command ?? [];
  const profile = profileOf(argv, context.env);
  const allow = { prefixes: profile.prefixes, names: [...agent.env, ...context.settings.workspace.env] };
  const env = { ...profile.defaults, ...buildEnvironment(context.env, allow), ...profile.enforced };

  async function run(request: AgentRequest): Promise<AgentReport> {
    const blocker = profile.startBlocker?.(request.directory);
    if (blocker !== undefined) return { result: { kind: "failed", reason: blocker }, usage: {} };

    const session = new Session(request, profile);
    const onOutput = (line: string): Progress => {
      session.receive(line);
      return "working";
    };
    const conversation = session.run(agent.model);
    const end = await runProgram(
      { argv, env, login: profile.login, input: session.wire.input, onOutput, askToExit: () => session.cancel() },
      { ...request, signal: AbortSignal.any([request.signal, session.done]) },
      context,
    );
    session.wire.close();
    await conversation;
    const { result = resultWithoutAnswer(end, INSTALL_HINT), usage } = session.finish();
    return { result: unlessStopped(result, request), usage };
  }

  return { provider: profile.provider, run };
}
