import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchProject } from "./support.ts";

function finding(level: string, subject: string, words: string) {
  return expect.objectContaining({ level, subject, detail: expect.stringContaining(words) });
}

test("a working project passes with a warning about its check, and nothing is written", async () => {
  const { root, json, text } = scratchProject();
  const before = readdirSync(root, { recursive: true });
  const { ok, findings } = await json(["doctor"]);
  expect(ok).toBe(true);
  expect(findings).toContainEqual(finding("warning", "check_command", "not set"));
  expect(await text(["doctor"])).toMatch(/Fix: Set check_command.*\n\n0 problems, [12] warnings?\./);
  expect(readdirSync(root, { recursive: true })).toEqual(before);
});

test("invalid settings are a finding, with status 2", async () => {
  const { cwd, cli } = scratchProject();
  writeFileSync(join(cwd, "hydraflow.yaml"), "max_wrokers: 2\n");
  const { exitCode, stdout } = await cli(["doctor", "--json"]);
  expect(exitCode).toBe(2);
  expect(JSON.parse(stdout)).toEqual({ ok: false, findings: [finding("problem", "settings", "max_workers")] });
});

test("every problem is named at once, with status 1", async () => {
  const { cwd, cli } = scratchProject();
  const settings = "base_branch: gone\nroles: { review: { kind: command, command: [no-such-agent] } }\n";
  writeFileSync(join(cwd, "hydraflow.yaml"), settings);
  const { exitCode, stdout } = await cli(["doctor", "--json"]);
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout).findings).toEqual(
    expect.arrayContaining([finding("problem", "repository", '"gone"'), finding("problem", "agent", "no-such-agent")]),
  );
});

test("it says whether a key or a login pays, without showing the key or starting the agent unconfined", async () => {
  const { root, cwd, home, env, json } = scratchProject();
  writeFileSync(join(cwd, "hydraflow.yaml"), "sandbox: off");
  writeFileSync(join(root, "claude"), `#!/bin/sh\ntouch "${root}/started"\n`, { mode: 0o755 });
  const findings = async (more = {}) =>
    (await json(["doctor"], { env: { PATH: `${root}:${env.PATH}`, ...more } })).findings;

  expect(await findings()).toContainEqual(finding("warning", "billing", "No key or login"));
  mkdirSync(join(home, ".claude"));
  writeFileSync(join(home, ".claude", ".credentials.json"), "");
  expect(await findings()).toContainEqual(finding("ok", "billing", "A login pays"));
  const withKey = await findings({ ANTHROPIC_API_KEY: "invented-key" });
  expect(withKey).toContainEqual(finding("ok", "billing", "An API key pays"));
  expect(JSON.stringify(withKey)).not.toContain("invented-key");
  expect(existsSync(join(root, "started"))).toBe(false);
});
