import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { type ChatCompletionRequest, type ChatMessage, type FixtureResponse, LLMock } from "@copilotkit/aimock";
import { answerSchema, type Role, roleSchema } from "../../src/domain/answers.ts";

export const TOOLS = fileURLToPath(new URL("../tools/node_modules/.bin", import.meta.url));

/** What every scripted reply claims to have used. */
export const TOKENS_PER_REPLY = { input_tokens: 1000, output_tokens: 100 };

export type Reply =
  | { tool: string; input: Record<string, unknown> }
  | { answer: Record<string, unknown> }
  | { prose: string }
  | { status: number; type: string; message: string; retryAfter?: number };

export interface ModelRequest {
  /** Told by the answer's schema. `discover_check` and `shape_check` share `plan_review`'s and appear as it. */
  role: Role | undefined;
  model: string;
  /** All the text that the agent has sent as the user. */
  prompt: string;
  /** The text of every message in any role. Guidance given in mid-run does not come as the user's. */
  everything: string;
  /** How many replies this run has had. */
  turn: number;
  /** What the run's tool calls have returned, in order. */
  toolResults: string[];
  /** The names of the tools on offer. */
  tools: string[];
}

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ScriptedModel {
  /** Built from nothing: the real agent programs on PATH, a scratch home, an invented key and this model's address. */
  env: Record<string, string>;
  url: string;
  /** The part of `env` that names no provider. */
  basics: { PATH: string; HOME: string; TMPDIR: string };
  requests: ModelRequest[];
  stop(): Promise<void>;
}

/** Gives every run these replies in order, then repeats the last. */
export function inTurn(first: Reply, ...rest: Reply[]): Script {
  return ({ turn }) => [first, ...rest][Math.min(turn, rest.length)] ?? first;
}

/** A script for each role. A run in any other role fails. */
export function byRole(scripts: Partial<Record<Role, Script>>): Script {
  return (request) => (request.role && scripts[request.role]?.(request)) ?? { prose: `No script: ${request.role}` };
}

/** Serves the Anthropic, OpenAI and Gemini APIs on loopback, with replies from `script`. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  // Without this, PATH would lead to whichever copy the developer uses.
  const missing = ["claude", "codex", "gemini"].find((program) => !existsSync(join(TOOLS, program)));
  if (missing) throw new Error(`${missing} is missing. Run \`npm ci\` in test/tools.`);
  const requests: ModelRequest[] = [];
  const server = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 4096 });
  server.addFixture({
    match: { predicate: () => true },
    response: async (raw) => {
      const request = readRequest(raw);
      requests.push(request);
      return responseFor(await script(request));
    },
  });
  const url = await server.start();
  const home = mkdtempSync(join(tmpdir(), "scripted-home-"));
  const basics = { PATH: [TOOLS, process.env.PATH].join(delimiter), HOME: home, TMPDIR: home };
  return {
    url,
    basics,
    requests,
    env: {
      ...basics,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "invented-key",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", // Telemetry, error reports and updates.
    },
    stop: async () => {
      await server.stop();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Gives that model's home a Codex config with a provider of its own, and returns the environment for it. */
export function codexEnvironment({ basics, url }: ScriptedModel, moreConfig = ""): Record<string, string> {
  const config = `
    model_provider = "scripted"
    model = "gpt-5.4"
    check_for_update_on_startup = false
    web_search = "disabled"
    analytics = { enabled = false }
    feedback = { enabled = false }
    features = { plugins = false, apps = false }
    model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "OPENAI_API_KEY" }
    ${moreConfig}`;
  mkdirSync(join(basics.HOME, ".codex"), { recursive: true });
  writeFileSync(join(basics.HOME, ".codex/config.toml"), config);
  return { ...basics, OPENAI_API_KEY: "invented-key" };
}

function readRequest({ model, messages, tools }: ChatCompletionRequest): ModelRequest {
  const from = (role: ChatMessage["role"]) => messages.filter((message) => message.role === role).map(textOf);
  const schema = tools?.find((tool) => tool.function.name === "StructuredOutput")?.function.parameters;
  return {
    role: roleSchema.options.findLast((role) => isDeepStrictEqual(answerSchema(role), schema)),
    model,
    prompt: from("user").join("\n"),
    everything: messages.map(textOf).join("\n"),
    turn: from("assistant").length,
    toolResults: from("tool"),
    tools: tools?.map((tool) => tool.function.name) ?? [],
  };
}

function textOf({ content }: ChatMessage): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
}

function responseFor(reply: Reply): FixtureResponse {
  const usage = TOKENS_PER_REPLY;
  if ("prose" in reply) return { content: reply.prose, usage };
  if ("status" in reply) {
    return { status: reply.status, retryAfter: reply.retryAfter, error: { type: reply.type, message: reply.message } };
  }
  const [name, input] = "answer" in reply ? ["StructuredOutput", reply.answer] : [reply.tool, reply.input];
  return { toolCalls: [{ name, arguments: JSON.stringify(input) }], usage };
}
