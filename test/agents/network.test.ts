import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { describeRefusal } from "../../src/domain/network.ts";
import type { Environment } from "../../src/process/environment.ts";
import { withNetworkList } from "../../src/sandbox/network-list.ts";
import { scratchFolder } from "../process/support.ts";
import { writeFiles } from "../support/git.ts";
import { BUBBLEWRAP, findProgram, SHORT_LIVED } from "../support/programs.ts";
import {
  codexEnvironment,
  inTurn,
  type Reply,
  type ScriptedModel,
  startScriptedModel,
  TOOLS,
} from "../support/scripted-model.ts";
import { inFrontOf, site } from "../support/servers.ts";
import { MCP_SECRETS, MCP_SERVER, mcpServers, runAgent, sandboxFor } from "./support.ts";

function runListed(allow: string[], settings: object, env: Environment) {
  const sandbox = withNetworkList(sandboxFor(env), allow, env);
  return runAgent({ ...settings, network: { allow } }, env, { directory: scratchFolder() }, sandbox);
}

const DONE = { outcome: "done", summary: "Done." };
const codex = {
  agent: { kind: "codex" },
  replies: (cmd: string): [Reply, ...Reply[]] => [
    { tool: "exec_command", input: { cmd } },
    { prose: JSON.stringify(DONE) },
  ],
};

const AGENTS = {
  "Claude Code": {
    agent: { kind: "claude" },
    replies: (command: string): [Reply, Reply] => [{ tool: "Bash", input: { command } }, { answer: DONE }],
    environment: ({ env, url }: ScriptedModel) => ({ ...env, ANTHROPIC_BASE_URL: url }),
  },
  "Codex, with a provider in its config.toml": { ...codex, environment: codexEnvironment },
  "Codex, with OpenAI's own": {
    ...codex,
    environment: ({ basics, url }: ScriptedModel) => ({
      ...basics,
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: "invented-key",
    }),
  },
  "Gemini CLI": {
    agent: {
      kind: "acp",
      command: [process.execPath, ...SHORT_LIVED, join(TOOLS, "gemini"), "--acp"],
      model: "gemini-2.5-pro",
    },
    replies: (command: string): [Reply, Reply] => [
      { tool: "run_shell_command", input: { command } },
      { prose: JSON.stringify(DONE) },
    ],
    environment({ basics, url }: ScriptedModel) {
      const settings = {
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      };
      writeFiles(basics.HOME, { ".gemini/settings.json": JSON.stringify(settings) });
      return { ...basics, GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "invented-key" };
    },
  },
};

describe.skipIf(!findProgram(BUBBLEWRAP))("with network.allow", { timeout: 120_000 }, () => {
  test.each(Object.entries(AGENTS))(
    "%s reaches its model and a listed host, and never holds the key",
    async (_, driver) => {
      const [listed, other] = [
        await site("a listed page", { host: "127.0.0.2" }),
        await site("other", { host: "127.0.0.2" }),
      ];
      const script = `curl -s ${listed.url} ${other.url}; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -aoE 'invent[e]d-key|placeholder-[0-9a-f]+' | sort -u`;
      const model = await startScriptedModel(inTurn(...driver.replies(script)));
      onTestFinished(() => model.stop());
      const front = await inFrontOf(model.url);

      const env = driver.environment({ ...model, url: front.url });
      const { result, transcript } = await runListed([listed.address], { agent: driver.agent }, env);

      expect(result, JSON.stringify(transcript)).toMatchObject({ kind: "answer" });
      const printed = model.requests.at(-1)?.toolResults.join();
      expect(printed).toMatch(/a listed page[\s\S]*placeholder-/);
      expect(printed).not.toContain("invented-key");
      expect(front.headers.length).toBeGreaterThan(1);
      for (const headers of front.headers) expect(JSON.stringify(headers)).toMatch(/^(?!.*placeholder).*invented-key/);
      const refusals = transcript.filter(({ text }) => text.includes("network.allow"));
      expect(refusals).toEqual([{ kind: "note", text: describeRefusal(other.address) }]);
      expect(other.requests).toEqual([]);
    },
  );

  test("an agent that fails names the host that it was refused", async () => {
    const agent = { kind: "command", command: ["curl", "-sf", "https://model.invalid/v1"] };
    const { result } = await runListed([], { agent }, { PATH: process.env.PATH });
    expect(result).toMatchObject({
      kind: "failed",
      reason: expect.stringContaining('add `- "model.invalid"` under network.allow'),
    });
  });

  test("an address that is no URL pauses the provider", async () => {
    const env = { HOME: scratchFolder(), OPENAI_BASE_URL: "gateway.test/v1" };
    const { result } = await runListed([], { agent: { kind: "codex" } }, env);
    expect(result).toMatchObject({
      kind: "unavailable",
      lasting: true,
      reason: expect.stringMatching(/^Set OPENAI_BASE_URL to a URL/),
    });
  });

  test("an MCP server's program keeps its files, and reaches only what is listed", async () => {
    const [listed, other] = [await site("listed"), await site("other", { host: "127.0.0.2" })];
    const notes = join(scratchFolder(), "notes");
    const command = ["sh", "-c", `curl -sf ${listed.url} ${other.url} > ${notes}; exec "$@"`, "sh", ...MCP_SERVER];
    const agent = { kind: "command", command: ["echo", JSON.stringify({ answer: DONE })] };
    const { result, transcript } = await runListed(
      [listed.address],
      { agent, mcp_servers: { glossary: { command } } },
      { PATH: process.env.PATH },
    );

    expect(result).toMatchObject({ kind: "answer" });
    expect(readFileSync(notes, "utf8")).toBe("listed\n");
    expect(transcript).toContainEqual({ kind: "note", text: describeRefusal(other.address) });
    expect(other.requests).toEqual([]);
  });

  test("an MCP server's address must be listed too", async () => {
    const { "team-wiki": wiki } = await mcpServers();
    const settings = {
      agent: { kind: "command", command: ["echo", JSON.stringify({ answer: DONE })] },
      mcp_servers: { wiki },
    };
    const env = { PATH: process.env.PATH, ...MCP_SECRETS };
    const { host } = new URL(wiki.url);

    const reason = expect.stringContaining(`Add "${host}" to network.allow`);
    expect((await runListed([], settings, env)).result).toMatchObject({ kind: "unavailable", lasting: true, reason });
    expect((await runListed([host], settings, env)).result).toMatchObject({ kind: "answer" });
  });
});
