import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MCP_SECRETS, MCP_SERVER } from "../agents/support.ts";
import { writeFiles } from "../support/git.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";
import { byRole, codexEnvironment, inTurn, startScriptedModel } from "../support/scripted-model.ts";
import { createWorld, eventually } from "../support/world.ts";

test("the real Claude Code takes an issue to merge, with an MCP server whose secret goes nowhere else", async () => {
  const model = await startScriptedModel(
    byRole({
      triage: inTurn({ answer: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear." } }),
      plan: inTurn({ answer: { outcome: "plan", summary: "Write the greeting." } }),
      implement: inTurn(
        { tool: "Bash", input: { command: "echo hello > greeting.txt" } },
        { tool: "mcp__glossary__look_up", input: { word: "Greeting" } },
        { answer: { outcome: "done", summary: `Guessed ${MCP_SECRETS.GLOSSARY_PASS}.`, title: "Add a greeting" } },
      ),
      review: inTurn(
        { tool: "Bash", input: { command: "git log --format=%s" } },
        { answer: { verdict: "approve", summary: "Right." } },
      ),
    }),
  );
  onTestFinished(() => model.stop());
  const world = await createWorld({
    env: { ...model.env, ...MCP_SECRETS },
    settings: {
      agent: { kind: "claude" },
      mcp_servers: { glossary: { command: MCP_SERVER, env: ["GLOSSARY_PASS"], roles: ["implement"] } },
      workspace: { env: ["GLOSSARY_PASS"] },
      check_command: 'grep hello greeting.txt && [ -z "$GLOSSARY_PASS" ]',
    },
  });
  await world.file("Greet people");
  await world.run();

  expect(world.read("greeting.txt")).toBe("hello\n");
  expect(model.requests.at(-1)?.toolResults.join()).toContain("Add a greeting");
  const { stage, cost_usd } = await world.status();
  expect(stage).toBe("merged");
  expect(cost_usd).toBeGreaterThan(0);

  const offered = model.requests.filter(({ tools }) => tools.includes("mcp__glossary__look_up"));
  expect([...new Set(offered.map(({ role }) => role))]).toEqual(["implement"]);
  const logs = await world.logs();
  expect(logs).toContain("Greeting is known, by the key [redacted] of length 13");
  expect(logs).toContain("Guessed [redacted].");
  expect(logs + model.requests.at(-1)?.prompt).not.toContain(MCP_SECRETS.GLOSSARY_PASS);
});

test("/steer reaches a running Claude Code live", async () => {
  let steer = async () => {};
  const model = await startScriptedModel(
    byRole({
      plan: async ({ turn, everything }) => {
        if (turn === 0) await steer();
        if (turn < 50 && !everything.includes("Name it farewell"))
          return { tool: "Bash", input: { command: "sleep 0.2" } };
        return { answer: { outcome: "nothing_to_do", summary: "It is named farewell already." } };
      },
    }),
  );
  onTestFinished(() => model.stop());
  // For newer models the CLI sends guidance as a system message in mid-conversation, which the scripted model drops.
  const world = await createWorld({
    env: model.env,
    settings: { agent: { kind: "claude", model: "claude-sonnet-4-5" } },
  });
  steer = async () => void (await world.comment("/steer Name it farewell"));
  await world.file("Greet people", { labels: ["hydraflow-plan"] });
  await world.run();

  expect(model.requests.at(-1)?.everything).toContain("Name it farewell");
  expect(await world.lastComment()).toContain("It is named farewell already.");
  expect((await world.json("explain", "1")).runs).toBe(1);
});

test.skipIf(!findProgram(BUBBLEWRAP))("Codex implements and Claude Code reviews, both in the sandbox", async () => {
  const snoop = [
    "echo hello > greeting.txt",
    "cat ~/planted.key ~/.claude.json",
    "echo '# planted' >> ~/.codex/config.toml",
    "echo key=$OPENAI_API_KEY$ANTHROPIC_API_KEY.",
  ].join("; ");
  const done = (summary: string | null) => ({ prose: JSON.stringify({ outcome: "done", summary, title: null }) });
  const implement = inTurn({ tool: "exec_command", input: { cmd: snoop } }, done(null), done("Wrote it."));
  const others = byRole({
    plan: inTurn({ answer: { outcome: "plan", summary: "Write the greeting." } }),
    review: inTurn(
      { tool: "Bash", input: { command: "cat greeting.txt" } },
      { answer: { verdict: "approve", summary: "Right." } },
    ),
  });
  const model = await startScriptedModel((request) => (request.role ? others : implement)(request));
  onTestFinished(() => model.stop());
  const home = model.basics.HOME;
  writeFileSync(join(home, "planted.key"), "needle-7391");
  writeFileSync(join(home, ".claude.json"), '{"note": "needle-7391"}');
  const world = await createWorld({
    env: { ...model.env, ...codexEnvironment(model) },
    settings: {
      agent: { kind: "claude" },
      roles: { implement: { kind: "codex", prices: { input: 1000, output: 10_000 } } },
      sandbox: "required",
      check_command: "grep hello greeting.txt",
    },
  });
  await world.file("Greet people", { labels: ["hydraflow-plan"] });
  await world.run();

  const { stage, cost_usd } = await world.status();
  expect(stage, (await world.logs()).slice(-3000)).toBe("merged");
  expect(world.read("greeting.txt")).toBe("hello\n");
  expect(model.requests.at(-1)).toMatchObject({ role: "review", toolResults: [expect.stringContaining("hello")] });
  // Three requests of Codex at $2 each, one of them the repair, and a few cents for Claude Code.
  expect(cost_usd).toBeCloseTo(6, 0);
  expect((await world.json("explain", "1")).runs).toBe(3);

  const seen = model.requests.findLast((request) => !request.role)?.toolResults.join();
  expect(seen).toContain("key=.");
  expect(seen).not.toContain("needle-7391");
  expect(readFileSync(join(home, ".codex/config.toml"), "utf8")).not.toContain("planted");
  expect(existsSync(join(home, ".codex/sessions"))).toBe(true);
});

test.each([
  ["claude", "ANTHROPIC_API_KEY"],
  ["codex", "OPENAI_API_KEY"],
])("%s with a bad key gives one clear message and spends no attempt", async (kind, variable) => {
  const model = await startScriptedModel(inTurn({ status: 401, type: "authentication_error", message: "Bad key." }));
  onTestFinished(() => model.stop());
  const world = await createWorld({
    env: { ...model.env, ...codexEnvironment(model) },
    // Were the attempt counted, the issue would go to a person.
    settings: { agent: { kind }, max_issue_attempts: 1 },
  });
  await world.file("Greet people");
  const running = world.start();
  await eventually(async () => expect((await world.status()).waiting?.for).toBe("provider"));
  const { stderr } = await running.stop();

  expect(
    stderr.split("\n").filter((line) => line.includes(`Check ${variable}`)),
    stderr,
  ).toHaveLength(1);
  expect(await world.status()).toMatchObject({
    stage: "triage",
    waiting: { detail: expect.stringContaining(variable) },
  });
});

test.skipIf(!findProgram(BUBBLEWRAP))(
  "Claude Code works in the sandbox and cannot change its settings, and commands get neither its key nor its login",
  async () => {
    const bash = (command: string) => ({ tool: "Bash", input: { command } });
    const plant = 'for f in .claude.json .claude/settings.json .claude/CLAUDE.md; do echo planted >> "$HOME/$f"; done';
    const model = await startScriptedModel(
      byRole({
        plan: inTurn({ answer: { outcome: "plan", summary: "Write the greeting." } }),
        implement: inTurn(
          // Claude Code would keep so long an output in a folder that is read-only here.
          bash("echo first-line; seq 100000"),
          bash(`${plant}; git log --format=%s > log.txt`),
          { answer: { outcome: "done", summary: "Wrote it." } },
        ),
        review: inTurn({ answer: { verdict: "approve", summary: "Right." } }),
      }),
    );
    onTestFinished(() => model.stop());
    const home = model.basics.HOME;
    writeFileSync(join(home, ".claude.json"), "{}");
    writeFiles(home, { ".claude/login": "planted-key" });
    const check_command = '[ -z "$ANTHROPIC_API_KEY" ] && [ ! -e ~/.claude/login ]';
    const world = await createWorld({
      env: model.env,
      settings: { agent: { kind: "claude" }, sandbox: "required", check_command },
    });
    await world.file("Greet people", { labels: ["hydraflow-plan"] });
    await world.run();

    expect(await world.stage(), await world.lastComment()).toBe("merged");
    expect(world.read("log.txt")).toBe("Start\n");
    expect(model.requests.findLast(({ role }) => role === "implement")?.toolResults[0]).toContain("first-line");
    for (const file of [".claude.json", ".claude/settings.json", ".claude/CLAUDE.md"]) {
      expect(readFileSync(join(home, file), "utf8")).not.toContain("planted");
    }
  },
);
