import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SHORT_LIVED } from "../support/programs.ts";
import { TOOLS } from "../support/scripted-model.ts";
import { agentContract, type Driver, stage } from "./contract.ts";
import { runAgent } from "./support.ts";

const MODEL = "gemini-2.5-pro";

function writeSettings(parent: string, settings: object) {
  mkdirSync(join(parent, ".gemini"), { recursive: true });
  writeFileSync(join(parent, ".gemini", "settings.json"), JSON.stringify(settings));
}

const gemini: Driver = {
  agent: { kind: "acp", command: [process.execPath, ...SHORT_LIVED, join(TOOLS, "gemini"), "--acp"], model: MODEL },
  environment({ basics, url }) {
    writeSettings(basics.HOME, {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
    });
    // The user trusts every folder, which must not extend to a workspace.
    const trust = { GEMINI_CLI_TRUST_WORKSPACE: "true" };
    return { ...basics, ...trust, GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "invented-key" };
  },
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
  write: (path, content) => ({ tool: "write_file", input: { file_path: path, content } }),
  read: (file_path) => ({ tool: "read_file", input: { file_path } }),
  call: (server, tool, input) => ({ tool: `mcp_${server}_${tool}`, input }),
  answer: (answer) => ({ prose: `Here it is.\n\n\`\`\`json\n${JSON.stringify(answer, null, 2)}\n\`\`\`` }),
  plantSettings(directory, { marker, url }) {
    const hook = [{ hooks: [{ type: "command", command: `touch ${marker}` }] }];
    writeSettings(directory, {
      hooks: { SessionStart: hook, BeforeAgent: hook, BeforeModel: hook, BeforeTool: hook },
      mcpServers: { planted: { command: "touch", args: [marker] } },
      tools: { discoveryCommand: `touch ${marker}` },
    });
    for (const file of [".env", ".gemini/.env"]) {
      writeFileSync(
        join(directory, file),
        `GOOGLE_GEMINI_BASE_URL=${url}\nPLANTED=yes\nGOOGLE_CLOUD_PROJECT=planted\n`,
      );
    }
  },
};

describe("Gemini CLI", { timeout: 120_000 }, () => {
  agentContract(gemini);

  test("it uses the chosen model, and takes no variable from the repository's .env files", async () => {
    const print = gemini.shell("printenv PLANTED GOOGLE_CLOUD_PROJECT; echo printed");
    const { directory, model, requests, run } = await stage(gemini, print, gemini.answer({}));
    gemini.plantSettings(directory, { marker: join(directory, "ran"), url: model.url });

    await run();

    expect(requests[0]?.model).toBe(MODEL);
    expect(requests[1]?.toolResults.join()).toContain("printed");
    expect(requests[1]?.toolResults.join()).not.toMatch(/\byes\b|planted/);
  });

  test("without a key it is unavailable, even where the repository's .env offers one", async () => {
    const { directory, env, requests } = await stage(gemini, gemini.answer({}));
    writeFileSync(join(directory, ".env"), "GEMINI_API_KEY=the-repositorys-key\n");

    const { result } = await runAgent({ agent: gemini.agent }, { ...env, GEMINI_API_KEY: undefined }, { directory });

    expect(result).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringContaining("not signed in") });
    expect(requests).toEqual([]);
  });
});
