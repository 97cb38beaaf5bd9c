import type { AgentSettings } from "../../domain/settings.ts";
import type { AgentReport } from "../../ports/agent.ts";
import { buildEnvironment } from "../../process/environment.ts";
import type { Adapter, Run } from "../adapter.ts";
import { type AgentContext, type Progress, resultWithoutAnswer, runProgram, unlessStopped } from "../program.ts";
import { profileOf } from "./profiles.ts";
import { Session } from "./session.ts";

const INSTALL_HINT = "Install the agent, or correct its `command`, such as [gemini, --acp].";

/** Any program that speaks the Agent Client Protocol on its standard input and output. */
export function createAcpAgent(agent: AgentSettings, context: AgentContext): Adapter {
  const command = agent.command ?? [];
  const profile = profileOf(command, context.env);
  const allow = { prefixes: profile.prefixes, names: [...agent.env, ...context.settings.workspace.env] };
  const allowed = { ...profile.defaults, ...buildEnvironment(context.env, allow) };

  async function run(request: Run): Promise<AgentReport> {
    const refusal = profile.refusal?.(request);
    if (refusal) return { result: refusal, usage: {} };

    const argv = [...command, ...(profile.args?.(request) ?? [])];
    const env = { ...allowed, ...profile.enforced?.(request) };
    const provider = context.settings.network.allow && profile.network?.(env);
    const session = new Session(request, profile);
    const onOutput = (line: string): Progress => {
      session.receive(line);
      return "working";
    };
    const conversation = session.run(agent.model);
    const end = await runProgram(
      {
        argv,
        env,
        login: profile.login,
        provider,
        input: session.wire.input,
        onOutput,
        askToExit: () => session.cancel(),
      },
      { ...request, signal: AbortSignal.any([request.signal, session.done]) },
      context,
    );
    session.wire.close();
    await conversation;
    const { result = resultWithoutAnswer(end, INSTALL_HINT), usage } = session.finish();
    return { result: unlessStopped(result, request), usage };
  }

  return { provider: profile.provider, showsImages: true, run };
}
