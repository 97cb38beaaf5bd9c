import { LastingError } from "../../domain/errors.ts";
import type { AgentSettings } from "../../domain/settings.ts";
import { type AgentReport, mayWrite } from "../../ports/agent.ts";
import type { Adapter, Run } from "../adapter.ts";
import { parseJsonLine } from "../output.ts";
import {
  type AgentContext,
  attachmentFolders,
  type Progress,
  providerOf,
  resultWithoutAnswer,
  runProgram,
  unlessStopped,
} from "../program.ts";
import { type Account, accountOf, badAddress } from "./account.ts";
import { Conversation } from "./conversation.ts";
import { eventSchema, transcriptOf } from "./events.ts";
import { claudeLogin } from "./login.ts";
import { Meter } from "./meter.ts";
import { Outcome } from "./outcome.ts";
import { claudeProvider } from "./provider.ts";
import { type RunFiles, withRunFiles } from "./run-files.ts";
import { Turns } from "./turns.ts";

const INSTALL_HINT =
  "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, or give its path as the agent's `command`.";

/** `dontAsk` refuses whatever would need permission, which leaves Bash with commands that only read. */
const READ_ONLY = ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob,Bash"];
const WRITABLE = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

/** By default the CLI retries a rejected key for minutes. Three retries cover a brief error in a few seconds. */
const DEFAULT_ENVIRONMENT = { CLAUDE_CODE_MAX_RETRIES: "3" };
/** Otherwise its telemetry would be reported as hosts that the network refused. */
const WITH_NETWORK_LIST = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };

export function createClaudeAgent(agent: AgentSettings, context: AgentContext): Adapter {
  const { settings } = context;
  const defaults = { ...DEFAULT_ENVIRONMENT, ...(settings.network.allow && WITH_NETWORK_LIST) };

  async function run(request: Run): Promise<AgentReport> {
    const account = accountOf(agent, context);
    const problem = badAddress(account);
    if (problem) throw new LastingError(problem.fix);
    const shared = [...agent.env, ...settings.workspace.env];
    return withRunFiles(account, shared, (files) => converse(request, account, files));
  }

  async function converse(request: Run, account: Account, files: RunFiles): Promise<AgentReport> {
    const conversation = new Conversation(request.prompt, request.images);
    const turns = new Turns(conversation, request, new Outcome(Date.now, account.cloud?.name));
    const meter = new Meter();
    request.onSteerable?.((text) => !request.signal.aborted && conversation.sendGuidance(text));
    const onOutput = (line: string): Progress => {
      const event = parseJsonLine(eventSchema, line);
      if (event) {
        meter.add(event);
        turns.add(event);
        for (const piece of transcriptOf(event)) request.onTranscript(piece);
      }
      return turns.progress();
    };
    const program = {
      argv: commandLine(agent, request, files),
      env: { ...defaults, ...account.env, CLAUDE_ENV_FILE: files.shell },
      login: claudeLogin(account),
      readable: [...Object.values(files), ...(account.credentials.readable ?? [])],
      provider: settings.network.allow && claudeProvider(account),
      input: conversation.input,
      onOutput,
      askToExit: (): void => turns.interrupt(),
    };
    const end = await runProgram(program, request, context);
    conversation.close();
    const result = turns.result(end) ?? resultWithoutAnswer(end, INSTALL_HINT);
    return { result: unlessStopped(result, request), usage: meter.usage() };
  }

  return { provider: providerOf(agent), showsImages: true, run };
}

function commandLine(agent: AgentSettings, request: Run, files: RunFiles): string[] {
  return [
    ...(agent.command ?? ["claude"]),
    ...["--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
    ...["--input-format", "stream-json", "--replay-user-messages"],
    // A repository's settings can run hooks and redirect the API, and a user's can allow edits in a read-only role.
    ...["--setting-sources", "", "--strict-mcp-config"],
    ...(files.settings === undefined ? [] : ["--settings", files.settings]),
    ...(mayWrite(request) ? WRITABLE : READ_ONLY),
    ...attachmentFolders(request).flatMap((folder) => ["--add-dir", folder]),
    ...request.servers.flatMap(({ name, command, args }) => [
      ...["--mcp-config", JSON.stringify({ mcpServers: { [name]: { command, args, alwaysLoad: true } } })],
      ...["--allowedTools", `mcp__${name}`],
    ]),
    ...(agent.model === undefined ? [] : ["--model", agent.model]),
    ...(request.budgetUsd === undefined ? [] : ["--max-budget-usd", String(request.budgetUsd)]),
    ...["--json-schema", JSON.stringify(request.schema)],
  ];
}
