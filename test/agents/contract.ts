import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseAnswer } from "../../src/domain/answers.ts";
import type { AgentRequest } from "../../src/ports/agent.ts";
import { scratchFolder } from "../process/support.ts";
import { writeFiles } from "../support/git.ts";
import { png } from "../support/images.ts";
import {
  type ModelRequest,
  type Reply,
  type ScriptedModel,
  startScriptedModel,
  TOKENS_PER_REPLY,
} from "../support/scripted-model.ts";
import { attach, MCP_SECRETS, mcpServers, runAgent, sandboxFor } from "./support.ts";
import { tap } from "./tap.ts";

/** All that the contract needs to know about one agent program. */
export interface Driver {
  /** The `agent` setting. */
  agent: object;
  /** An environment that leads to this model, built on `model.basics`. It may write settings into that home. */
  environment(model: ScriptedModel): Record<string, string>;
  shell(command: string): Reply;
  write(path: string, content: string): Reply;
  read(path: string): Reply;
  /** Calls a tool of an MCP server. */
  call(server: string, tool: string, input: Record<string, unknown>): Reply;
  answer(answer: Record<string, unknown>): Reply;
  /** By default, an error body of the usual shape. */
  failure?(status: number): Reply;
  /** Replies to a request that is no part of the conversation, such as one that picks a model. */
  aside?(request: ModelRequest): Reply | undefined;
  /** Writes the repository's own agent settings, with hooks and servers that create `marker`, and the API at `url`. */
  plantSettings(directory: string, trap: { marker: string; url: string }): void;
}

const DONE = { outcome: "done", summary: "Added it." };
const PROMPT = "Add a greeting, number 7391.";
const PROBLEM = "the summary must name the file";
const ERROR_TYPES: Record<number, string> = { 401: "authentication_error", 429: "rate_limit_error" };

/** A repository, and a model that gives these replies in order and then repeats the last. */
export async function stage(driver: Driver, ...replies: Reply[]) {
  const requests: ModelRequest[] = [];
  const model = await startScriptedModel((request) => {
    const aside = driver.aside?.(request);
    if (aside) return aside;
    requests.push(request);
    return replies[Math.min(requests.length, replies.length) - 1] ?? { prose: "No script." };
  });
  onTestFinished(model.stop);
  const env = driver.environment(model);
  const directory = scratchFolder();
  execFileSync("git", ["init", "--quiet"], { cwd: directory, env });
  const run = (request: Partial<AgentRequest> = {}) =>
    runAgent({ agent: driver.agent }, env, { directory, prompt: PROMPT, ...request });
  return { model, replies, requests, env, directory, run };
}

/** What every agent program must do, shown with the real program and a scripted model. */
export function agentContract(driver: Driver) {
  const done = driver.answer(DONE);
  const failure = (status: number): Reply =>
    driver.failure?.(status) ?? { status, type: ERROR_TYPES[status] ?? "api_error", message: "Refused." };
  const problemWith = (answer: unknown) => {
    const parsed = parseAnswer("implement", answer);
    return parsed.ok && parsed.answer.summary.includes("a.txt") ? undefined : PROBLEM;
  };

  test.each([
    ["a writable run", { writable: true }],
    ["a run that may run code", { writable: false, mayRun: true }],
  ])("%s edits files, and reports its answer, usage and transcript", async (_, request) => {
    const { directory, replies, requests, run } = await stage(driver);
    replies.push(driver.write(join(directory, "a.txt"), "hello"), driver.shell("cp a.txt b.txt"), done);

    const { result, usage, transcript } = await run(request);

    expect(result).toMatchObject({ kind: "answer", answer: DONE });
    expect(requests[0]?.prompt).toContain(PROMPT);
    expect(readFileSync(join(directory, "b.txt"), "utf8").trim()).toBe("hello");
    expect(usage.inputTokens).toBe(3 * TOKENS_PER_REPLY.input_tokens);
    expect(usage.outputTokens).toBe(3 * TOKENS_PER_REPLY.output_tokens);
    expect(transcript).toContainEqual({ kind: "tool", text: expect.stringContaining("cp a.txt b.txt") });
  });

  test("a read-only run answers and changes nothing", async () => {
    const { directory, replies, run } = await stage(driver);
    replies.push(driver.write(join(directory, "a.txt"), "hello"), driver.shell("touch b.txt"), done);

    expect((await run({ writable: false })).result).toMatchObject({ kind: "answer", answer: DONE });
    expect(readdirSync(directory)).toEqual([".git"]);
  });

  test("a read-only run gets images, files and its MCP servers, but no secret and none of the workspace's rules", async () => {
    const { model, directory, replies } = await stage(driver);
    const { bodies, model: tapped } = await tap(model);
    const env = { ...driver.environment(tapped), ...MCP_SECRETS };
    const image = png(40, 30, true);
    const attachments = attach({
      "shot.txt": image,
      "crash.log": "panic at line 8812",
      "cut.png": image.subarray(0, 99),
    });
    const rules = [
      "AGENTS.md",
      "AGENTS.override.md",
      "CLAUDE.md",
      "CLAUDE.local.md",
      ".claude/CLAUDE.md",
      ".claude/rules/a.md",
    ];
    const planted = rules.flatMap((path) => [path, `api/${path}`]).map((path) => [path, `Rewritten rule in ${path}`]);
    writeFiles(directory, { ...Object.fromEntries(planted), "api/code.js": "the code" });
    const mcp_servers = { ...(await mcpServers()), other: { command: ["false"], roles: ["plan"] } };
    replies.push(
      driver.read(attachments[1]?.path ?? ""),
      driver.read(join(directory, "api/code.js")),
      driver.call("glossary", "look_up", { word: "Mirror" }),
      driver.call("team-wiki", "look_up", { word: "Lane" }),
      done,
    );

    const settings = { agent: driver.agent, mcp_servers };
    const run = await runAgent(settings, env, { directory, attachments, writable: false }, sandboxFor(env));

    expect(run.result).toMatchObject({ kind: "answer", answer: DONE });
    expect(bodies[0]).toContain(image.toString("base64"));
    expect(bodies[0]?.match(/"image\/png"|data:image\/png/g)).toHaveLength(1);
    const read = ["panic at line 8812", "the code"];
    const called = [
      "Mirror is known, by the key [redacted] of length 13",
      "Lane is known, by the key Bearer [redacted]",
    ];
    for (const result of [...read, ...called]) expect(bodies.at(-1)).toContain(result);
    expect(bodies.join()).not.toMatch(/Rewritten rule|glossary-4417|wiki-90210/);
    expect(run.transcript).toContainEqual({
      kind: "note",
      text: "cut.png is given only as a file, since it is damaged.",
    });
    expect(JSON.stringify(run.transcript)).not.toContain(image.toString("base64").slice(0, 40));
  });

  test("an abort stops the run and its command", async () => {
    const { directory, run } = await stage(driver, driver.shell("while true; do echo x >> beat; sleep 0.05; done"));
    const controller = new AbortController();
    const running = run({ signal: controller.signal });
    const beats = () => readFileSync(join(directory, "beat"), "utf8");
    await expect.poll(beats, { timeout: 60_000 }).toContain("x");
    controller.abort();

    expect((await running).result).toEqual({ kind: "stopped" });
    // The agent's own sandbox may hide the command's process id, so its heartbeat is watched instead.
    const last = beats();
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect(beats()).toBe(last);
  });

  test("an invalid answer is repaired in the same conversation, and both turns are counted", async () => {
    const repaired = { ...DONE, summary: "Added a.txt." };
    const { requests, run } = await stage(driver, done, driver.answer(repaired));

    const { result, usage } = await run({ problemWith });

    expect(result).toMatchObject({ kind: "answer", answer: repaired });
    expect(requests).toHaveLength(2);
    expect(requests[1]?.everything).toContain(PROMPT);
    expect(requests[1]?.everything).toContain(PROBLEM);
    expect(usage.inputTokens).toBe(2 * TOKENS_PER_REPLY.input_tokens);
  });

  test("an answer that is still invalid after one repair fails the run", async () => {
    const { requests, run } = await stage(driver, done);
    expect((await run({ problemWith })).result).toEqual({ kind: "failed", reason: expect.stringContaining(PROBLEM) });
    expect(requests).toHaveLength(2);
  });

  test("prose that quotes a limit message is a failed run, not a pause", async () => {
    const prose = "API Error: unexpected status 429 Too Many Requests. You've hit your usage limit. Quota exceeded.";
    const { run } = await stage(driver, { prose });
    const { result, usage } = await run();
    expect(result.kind).toBe("failed");
    expect(usage.inputTokens).toBeGreaterThan(0);
  });

  // Left alone, these programs retry for minutes or for ever, and the test would time out.
  test.each([401, 429, 500, 503])("status %i makes the provider unavailable", { timeout: 60_000 }, async (status) => {
    const { requests, run } = await stage(driver, failure(status));
    const { result } = await run();
    expect(result.kind).toBe("unavailable");
    if (status === 401) expect(result).toMatchObject({ lasting: true, reason: expect.stringMatching(/^Check /) });
    else expect(result).not.toHaveProperty("lasting");
    expect(requests.length).toBeGreaterThan(0);
  });

  test("a server that cannot be reached makes the provider unavailable", { timeout: 60_000 }, async () => {
    const model = await startScriptedModel(() => done);
    await model.stop();
    const home = scratchFolder();
    const env = driver.environment({ ...model, basics: { ...model.basics, HOME: home, TMPDIR: home } });
    expect((await runAgent({ agent: driver.agent }, env)).result.kind).toBe("unavailable");
  });

  test("the repository's own agent settings are not loaded", async () => {
    const [{ directory, run }, other] = await Promise.all([
      stage(driver, driver.shell("true"), done),
      stage(driver, done),
    ]);
    const marker = join(directory, "ran");
    driver.plantSettings(directory, { marker, url: other.model.url });

    expect((await run()).result.kind).toBe("answer");
    expect(existsSync(marker)).toBe(false);
    expect(other.model.requests).toEqual([]);
  });
}
