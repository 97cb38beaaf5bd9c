import {
  type ClientContext,
  type ContentBlock,
  client,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { RunResult, Usage } from "../../domain/journal/values.ts";
import { mayWrite } from "../../ports/agent.ts";
import { MAX_LINE_LENGTH } from "../../process/lines.ts";
import type { Run } from "../adapter.ts";
import { lasting } from "../outage.ts";
import { parseJsonLine, shorten } from "../output.ts";
import { problemOf, repairPrompt, stillInvalid } from "../repair.ts";
import { askForJson, finalJson } from "./answer.ts";
import { resultOfCode, resultOfError } from "./errors.ts";
import { addTokens, tokensSchema } from "./meter.ts";
import { chooseModel, sessionSchema } from "./model.ts";
import { answerOnce, callsServer, mayUse } from "./permission.ts";
import type { Profile } from "./profiles.ts";
import { notificationSchema, Updates } from "./updates.ts";
import { messageSchema, Wire } from "./wire.ts";

const initializeSchema = z.object({
  protocolVersion: z.number(),
  agentCapabilities: z
    .object({ promptCapabilities: z.object({ image: z.boolean() }) })
    .optional()
    .catch(undefined),
});
const turnSchema = z.object({ stopReason: z.string(), usage: tokensSchema.optional().catch(undefined) });

/** A file system or terminal offered by us would run outside the sandbox, so the agent must use its own. */
const CAPABILITIES = { fs: { readTextFile: false, writeTextFile: false }, terminal: false };

/** The client's side of one run: a turn for the work, and at most one more to repair the answer. */
export class Session {
  readonly wire = new Wire();
  readonly #request: Run;
  readonly #profile: Profile;
  readonly #updates: Updates;
  readonly #done = new AbortController();
  #usage: Usage = {};
  #result: RunResult | undefined;
  /** The session's id, while a turn runs in it. */
  #activeSessionId: string | undefined;

  constructor(request: Run, profile: Profile) {
    this.#profile = profile;
    this.#request = request;
    this.#updates = new Updates((line) => request.onTranscript(line));
  }

  /** Aborts once the result is known. */
  get done(): AbortSignal {
    return this.#done.signal;
  }

  /** Resolves when the conversation has ended, or the wire has closed. */
  async run(model: string | undefined): Promise<void> {
    const result = await client({ name: "hydraflow" })
      .onRequest("session/request_permission", ({ params }) => this.#answerPermission(params))
      .connectWith(this.wire.stream, (agent) => this.#runTurns(agent, model))
      .catch((error: unknown) => (this.wire.input.writableEnded ? undefined : resultOfError(error)));
    if (result) this.#settle(result);
  }

  /** Handles a line of output. Updates bypass the SDK's queue, so that they are processed before their turn ends. */
  receive(line: string): void {
    const message = parseJsonLine(messageSchema, line);
    // A message is cut if it is too long, as the echo of an image can be.
    const text = line.length < MAX_LINE_LENGTH ? shorten(line) : "Skipped a message that was too long.";
    if (!message) this.#request.onTranscript({ kind: "note", text });
    else if ("method" in message && message.method === "session/update") this.#update(message.params);
    else this.wire.receive(message);
  }

  /** Only the first result is kept. */
  #settle(result: RunResult): void {
    this.#result ??= result;
    this.#done.abort();
  }

  /** Cancels the running turn and closes standard input, which makes the program exit. */
  cancel(): void {
    const sessionId = this.#activeSessionId;
    if (sessionId !== undefined) this.wire.send({ jsonrpc: "2.0", method: "session/cancel", params: { sessionId } });
    this.wire.input.end();
  }

  /** Flushes the transcript. The result is undefined if the program exited before the conversation ended. */
  finish(): { result: RunResult | undefined; usage: Usage } {
    try {
      this.#updates.endMessage();
    } catch (error) {
      this.#result ??= { kind: "failed", reason: `The agent's transcript could not be recorded: ${messageOf(error)}` };
    }
    return { result: this.#result, usage: this.#usage };
  }

  async #runTurns(agent: ClientContext, model: string | undefined): Promise<RunResult | undefined> {
    const { directory, prompt, schema, servers } = this.#request;
    const initialize = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: CAPABILITIES };
    const { protocolVersion, agentCapabilities } = initializeSchema.parse(
      await agent.request("initialize", initialize),
    );
    if (protocolVersion !== PROTOCOL_VERSION) {
      const step = `Use an agent that speaks version ${PROTOCOL_VERSION} of the protocol.`;
      return lasting(step, `This one speaks version ${protocolVersion}.`);
    }
    const mcpServers = servers.map(({ name, command, args }) => ({ name, command, args, env: [] }));
    const session = sessionSchema.parse(await agent.request("session/new", { cwd: directory, mcpServers }));
    const refusal = model === undefined ? undefined : await chooseModel(agent, session, model);
    if (refusal !== undefined) return refusal;

    const images = this.#imageBlocks(agentCapabilities?.promptCapabilities.image ?? false);
    const first = await this.#turn(agent, session.sessionId, askForJson(prompt, schema), images);
    if (first?.kind !== "invalid") return first;
    const repair = repairPrompt(first.problem);
    this.#request.onTranscript({ kind: "prompt", text: repair });
    const second = await this.#turn(agent, session.sessionId, repair);
    return second?.kind === "invalid" ? stillInvalid(second.problem) : second;
  }

  /** Other files are not sent as links, since an agent may put a linked file into the prompt whole. */
  #imageBlocks(takesImages: boolean): ContentBlock[] {
    const { images } = this.#request;
    if (takesImages)
      return images.map(({ mediaType, base64 }) => ({ type: "image", mimeType: mediaType, data: base64 }));
    const text = "The agent takes no images, so they are given only as files.";
    if (images.length > 0) this.#request.onTranscript({ kind: "note", text });
    return [];
  }

  /** Returns undefined if we cancelled the turn: the cause of that becomes the run's result. */
  async #turn(
    agent: ClientContext,
    sessionId: string,
    text: string,
    images: readonly ContentBlock[] = [],
  ): Promise<RunResult | { kind: "invalid"; problem: string } | undefined> {
    if (this.#overBudget()) return { kind: "stopped" };
    this.#updates.endMessage();
    this.#activeSessionId = sessionId;
    const reply = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...images] });
    this.#activeSessionId = undefined;
    const { stopReason, usage } = turnSchema.parse(reply);
    if (usage) this.#usage = addTokens(this.#usage, usage);
    const answer = finalJson(this.#updates.endMessage());
    const problem = problemOf(answer, this.#request);
    if (stopReason === "end_turn" && problem === undefined) return { kind: "answer", answer };
    if (this.wire.input.writableEnded) return undefined;
    if (stopReason === "end_turn" && problem !== undefined) return { kind: "invalid", problem };
    return { kind: "failed", reason: `The agent ended its turn early: ${shorten(stopReason)}.` };
  }

  #update(params: unknown): void {
    const update = notificationSchema.safeParse(params).data?.update;
    if (!update) return;
    if (update.sessionUpdate === "usage_update") {
      if (update.cost?.currency === "USD") this.#usage = { ...this.#usage, costUsd: update.cost.amount };
    } else if (update.sessionUpdate === "tool_call" && this.#overBudget()) {
      // Stop only at a tool call, since the reply that went over the budget may hold the answer.
      this.#settle({ kind: "stopped" });
    } else {
      this.#updates.add(update);
      if (update.sessionUpdate === "agent_thought_chunk") this.#watchRetries(update.content.text ?? "");
    }
  }

  #watchRetries(thought: string): void {
    const status = this.#profile.retriedStatus?.(thought);
    if (status !== undefined) this.#settle(resultOfCode(status, thought));
  }

  #overBudget(): boolean {
    const { costUsd } = this.#usage;
    return costUsd !== undefined && costUsd >= (this.#request.budgetUsd ?? Infinity);
  }

  #answerPermission({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    if (this.done.aborted) return { outcome: { outcome: "cancelled" } };
    const announced = this.#updates.callOf(toolCall.toolCallId);
    const call = {
      kind: toolCall.kind ?? announced?.kind,
      title: toolCall.title ?? announced?.title,
      _meta: toolCall._meta,
    };
    const allowed = mayUse(call.kind, mayWrite(this.#request)) || callsServer(call, this.#request.servers);
    if (!allowed) {
      const text = shorten(`Refused, as this role only reads: ${toolCall.title ?? toolCall.toolCallId}`);
      this.#request.onTranscript({ kind: "note", text });
    }
    return { outcome: answerOnce(options, allowed) };
  }
}
