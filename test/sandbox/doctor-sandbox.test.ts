import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkSandbox } from "../../src/app/setup/doctor-sandbox.ts";
import type { Diagnosis } from "../../src/ports/forge-server.ts";
import { NO_SANDBOX, type Sandbox } from "../../src/sandbox/sandbox.ts";
import { contextOf } from "../app/setup/support.ts";
import { scratchProject } from "../cli/support.ts";
import { scratchRepository } from "../support/git.ts";
import { BUBBLEWRAP, findProgram, pathWith } from "../support/programs.ts";

const CLOSED = { network: { allow: ["registry.example.invalid"] } };

/** A project with these shell scripts first on PATH, and what `doctor` says of its sandbox. */
function project(settings: object, programs: Record<string, string> = {}) {
  const user = scratchProject();
  const bin = join(user.root, "bin");
  mkdirSync(bin);
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  writeFileSync(join(user.cwd, "hydraflow.yaml"), JSON.stringify(settings));
  const said = async (): Promise<string[]> => {
    const { stdout } = await user.cli(["doctor", "--json"], { env: { PATH: `${bin}:${pathWith(BUBBLEWRAP)}` } });
    const findings: Diagnosis[] = JSON.parse(stdout).findings;
    const own = findings.filter(({ subject }) => /^(sandbox|mcp_servers)/.test(subject));
    return own.map(({ level, detail }) => `${level}: ${detail}`);
  };
  return { ...user, said };
}

describe.skipIf(!findProgram(BUBBLEWRAP))("in bubblewrap", () => {
  test("a sound profile passes with its proxy and its agents, and nothing is left behind", async () => {
    const { root, said } = project(
      { ...CLOSED, roles: { review: { kind: "codex" } } },
      { claude: 'touch ~/.claude.json "$CLAUDE_CONFIG_DIR/a"', codex: 'touch "$CODEX_HOME/a"' },
    );
    const before = readdirSync(root, { recursive: true });
    expect(await said()).toEqual(["ok: Agents and commands run in bubblewrap, held to network.allow."]);
    expect(readdirSync(root, { recursive: true })).toEqual(before);
  });

  test("an agent that needs a hidden file is named, until the file is allowed", async () => {
    const { home, cwd, said } = project({}, { claude: '[ "$1" = --version ] && cat ~/launcher.conf' });
    writeFileSync(join(home, "launcher.conf"), "");
    expect(await said()).toEqual([expect.stringMatching(/^warning: .*`claude --version` .*launcher\.conf: No such/)]);
    writeFileSync(join(cwd, "hydraflow.yaml"), "workspace: { allow_paths: [~/launcher.conf] }");
    expect(await said()).toEqual(["ok: Agents and commands run in bubblewrap."]);
  });

  test("a bubblewrap that starts an empty profile, and not a run's, is a problem", async () => {
    const bwrap = `case "$*" in *--tmpfs*) echo "bwrap: Can't mount tmpfs" >&2; exit 1; esac`;
    expect(await project({}, { bwrap }).said()).toEqual([
      expect.stringMatching(/^problem: A shell .*Can't mount tmpfs/),
    ]);
  });
});

test("with network.allow and the sandbox off there is a problem, and no server is started", async () => {
  const { said } = project({ ...CLOSED, sandbox: "off", mcp_servers: { wiki: { command: ["false"] } } });
  expect(await said()).toEqual([
    expect.stringMatching(/^warning: It was not tried/),
    expect.stringMatching(/^problem: network.allow is set, and there is no sandbox/),
  ]);
});

test("each need that a profile fails is named, and on macOS so is the shared loopback", async () => {
  const agent = { kind: "command", command: ["true"] };
  const context = contextOf(scratchRepository().root, { ...CLOSED, agent, sandbox: "off" });
  const { state, ...trial } = await context.trial();
  // It hides nothing, has no proxy, and gives git a file that it cannot read.
  const env = { PATH: process.env.PATH, TMPDIR: state, XDG_CACHE_HOME: join(state, "gone"), GIT_CONFIG_GLOBAL: state };
  const sandbox: Sandbox = {
    ...NO_SANDBOX,
    kind: "seatbelt",
    confine: (confinement) => NO_SANDBOX.confine({ ...confinement, env: { ...env, HTTP_PROXY: "none" } }),
  };
  const findings = await checkSandbox({
    ...context,
    trial: async () => ({ ...trial, state, sandbox, absence: undefined }),
  });
  expect(findings.map(({ level, detail }) => `${level}: ${detail.split(/[:,] /).slice(0, 2).join(", ")}`)).toEqual([
    "problem: In the sandbox, the cache cannot be written",
    "problem: In the sandbox, `git status` fails",
    "problem: In the sandbox, the state folder can be read.",
    "problem: In the sandbox, the proxy for network.allow does not answer",
    expect.stringMatching(/^warning: On macOS the sandbox shares this machine's loopback/),
  ]);
});
