import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { eventually } from "../support/eventually.ts";
import { scratchUser, seen } from "./support.ts";

const tally = (cwd: string, flags: string[]) =>
  execa("node", ["src/tally.js", "85", "2", ...flags], { cwd, reject: false });

test("the demo merges its four issues whatever the user's settings, in a checkout that stays usable", async () => {
  const { cli, json, cwd: folder, home, temp } = scratchUser();
  writeFileSync(join(home, ".gitconfig"), "[commit]\ngpgsign = true\n");
  const env = { HYDRAFLOW_HOME: join(folder, "state"), HYDRAFLOW_MERGE: "manual", HYDRAFLOW_CHECK_COMMAND: "false" };
  const { exitCode, stdout, stderr } = await cli(["demo", "--once", "--dir", "the tour"], { env });
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain("scripted");
  expect([folder, home, temp].flatMap((each) => readdirSync(each))).toEqual(["the tour", ".gitconfig"]);

  const cwd = join(folder, "the tour", "repo");
  const merged = { stage: "merged", cost_usd: null };
  expect(await json(["explain", "1"], { cwd })).toMatchObject({ ...merged, runs: 4, gate: [{ discover: false }] });
  expect(await json(["explain", "2"], { cwd })).toMatchObject({ ...merged, runs: 6, gate: [{ discover: true }] });
  expect((await execa("node", ["src/tally.js", "100", "3"], { cwd })).stdout).toBe("33.34\n33.33\n33.33");
  expect(stderr).toContain("answers its own question on #3: A");
  expect((await tally(cwd, ["--tip", "20"])).stdout).toBe("51.00\n51.00");
  expect((await tally(cwd, ["--round-up"])).exitCode).toBe(1);
  expect(stderr).toMatch(/#4 +Needs a person: Old tests fail/);
  expect(await json(["explain", "4"], { cwd })).toMatchObject({ ...merged, runs: 6, proof: { old_tests: "pass" } });
  expect((await execa("node", ["src/tally.js", "9", "0"], { cwd, reject: false })).stderr).toContain("At least one");
  expect((await execa("git", ["status", "--porcelain"], { cwd })).stdout).toBe("");

  await json(["issue", "new", "--title", "Not in the script"], { cwd });
  await cli(["run", "--until-idle"], { cwd });
  const unscripted = await json(["issue", "show", "5"], { cwd });
  expect(unscripted.stage).toBe("parked");
  expect(JSON.stringify(unscripted.comments)).toContain("scripted");
});

test("the demo merges other code for another answer, and asks again rather than guess at free text", async () => {
  const { cli, json, cwd: folder } = scratchUser();
  const second = join(folder, "second", "repo");
  const demo = cli(["demo", "--dir", "second"]);
  expect(await seen(demo.stderr, "To answer, in another terminal")).toContain("issue comment 3 --body '/choose A'");
  const followUp = seen(demo.stderr, "cannot read free text");
  await json(["issue", "comment", "3", "--body", "Whichever is kinder to the waiter"], { cwd: second });
  await followUp;
  // The question is printed before it is posted, and a comment in between is no answer to it.
  await eventually(async () => {
    const { comments } = await json(["issue", "show", "3"], { cwd: second });
    expect(comments.at(-1).body).toContain("Is it A or B?");
  });
  const finished = seen(demo.stderr, "The demo is still running");
  await json(["issue", "comment", "4", "--body", "/steer No cheating"], { cwd: second });
  await json(["issue", "comment", "3", "--body", "B"], { cwd: second });
  await finished;
  expect((await tally(second, ["--round-up"])).stdout).toBe("43.00\n43.00");
  expect((await tally(second, ["--tip", "20"])).exitCode).toBe(1);
  expect((await json(["explain", "3"], { cwd: second })).cost_by_role).toContainEqual({
    role: "discover",
    runs: 1,
    cost_usd: null,
    unpriced_runs: 1,
    unpriced_tokens: 0,
  });
});

test("Ctrl-C ends the demo and removes its folder", async () => {
  const { cli, temp } = scratchUser();
  const demo = cli(["demo"]);
  await seen(demo.stderr, "#1");
  demo.kill("SIGINT");
  expect((await demo).exitCode).toBe(0);
  expect(readdirSync(temp)).toEqual([]);
});

test("the demo fails when its issues do not merge, and leaves nothing behind", async () => {
  const { cli, cwd, home, temp, env } = scratchUser();
  writeFileSync(join(cwd, "node"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const { exitCode, stderr } = await cli(["demo", "--once"], { env: { PATH: `${cwd}:${env.PATH}` } });
  expect(exitCode).toBe(1);
  expect(stderr).toContain("Not every issue merged");
  expect([cwd, home, temp].flatMap((folder) => readdirSync(folder))).toEqual(["node"]);
});

test("the demo refuses a folder that already has a checkout", async () => {
  const { cli, cwd } = scratchUser();
  mkdirSync(join(cwd, "repo"));
  const { exitCode, stderr } = await cli(["demo", "--once", "--dir", "."]);
  expect(exitCode).toBe(2);
  expect(stderr).toContain("already exists");
  expect(existsSync(join(cwd, "repo", ".git"))).toBe(false);
});
