import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { checkAgents } from "../../../src/app/setup/doctor-agents.ts";
import { checkBranchNames } from "../../../src/app/setup/doctor-branches.ts";
import { checkCommands } from "../../../src/app/setup/doctor-commands.ts";
import { checkMcpServers } from "../../../src/app/setup/doctor-mcp.ts";
import { MCP_SECRETS, mcpServers } from "../../agents/support.ts";
import { scratchFolder, scratchRepository } from "../../support/git.ts";
import { contextOf, filesOf, pathWith } from "./support.ts";

test("doctor names a label's missing agent, its missing base, and its merge: proven that nothing could meet", async () => {
  const root = scratchFolder();
  const start = "git init -qb old && git -c user.name=m -c user.email=m@example.com commit -qm Start --allow-empty";
  execFileSync("sh", ["-c", start], { cwd: root, env: { PATH: process.env.PATH } });
  const by_label = {
    hard: { roles: { review: { kind: "codex" } }, base_branch: "old" },
    backport: { base_branch: "release/14.x", merge: "proven" },
  };
  const context = contextOf(root, { by_label }, pathWith("claude"));

  const findings = [
    ...(await checkAgents(context)),
    ...(await checkBranchNames(context)),
    ...(await checkCommands(context)),
  ];

  expect(findings.filter(({ subject, level }) => level === "problem" || subject.startsWith("by_label"))).toMatchObject([
    { subject: "by_label.hard agent", detail: "codex was not found." },
    { subject: "by_label.backport", detail: expect.stringContaining("no branch release/14.x") },
    { subject: "by_label.backport.merge", level: "warning" },
  ]);
});

test("doctor tries each MCP server, and says what its variables and Gemini CLI would do", async () => {
  const mcp_servers = {
    wiki: (await mcpServers())["team-wiki"],
    db: { command: ["true"], env: ["DB_KEY", "DB_PORT", "UNSET"] },
  };
  const settings = { mcp_servers, workspace: { env: ["WIKI_PASS"] }, agent: { kind: "acp", command: ["gemini"] } };
  const files = async () => filesOf({ ".gemini/settings.json": "{}" });
  const context = {
    ...contextOf(scratchRepository().root, settings),
    env: { ...MCP_SECRETS, DB_KEY: "1234", DB_PORT: "5432" },
    files,
  };

  expect(await checkMcpServers(context)).toMatchObject([
    { level: "ok", subject: "mcp_servers.wiki", detail: "It offers 1 tool." },
    { level: "problem", subject: "mcp_servers.db", detail: expect.stringContaining("Set UNSET") },
    { level: "warning", detail: expect.stringContaining("WIKI_PASS is for a server alone") },
    { level: "warning", detail: "DB_KEY is too short to be redacted." },
    { level: "problem", fix: expect.stringContaining("Remove .gemini") },
  ]);
});
