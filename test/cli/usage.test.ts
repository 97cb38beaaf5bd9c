import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { DIRECTIVES } from "../../src/domain/people/directives.ts";
import { BIN, scratchProject, scratchUser } from "./support.ts";

test("the built bin is executable and prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect((await execa(BIN, ["--version"])).stdout).toBe(version);
});

test("help works outside a checkout, with examples and the shared options", async () => {
  const { exitCode, stdout } = await scratchUser().cli(["issue", "new", "--help"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/--body-file.*--config.*Examples:/s);
});

test("the help for comments lists every directive", async () => {
  const { stdout } = await scratchUser().cli(["issue", "comment", "--help"]);
  for (const verb of Object.keys(DIRECTIVES)) expect(stdout).toMatch(new RegExp(`^  /${verb} `, "m"));
});

test.each([
  ["statsu", "Did you mean status?"],
  ["issue", "Usage: hydraflow issue"],
  ["status --jsno", "Did you mean --json?"],
  ["explain 1.5", "Give an issue's number"],
  ["explain 1 2", "too many arguments"],
  ["issue new", "--title"],
  ["issue new --title T --body B --body-file F", "cannot be used with"],
  ["issue comment 1", "--body or --body-file"],
  ["issue import - --encoding klingon", '"klingon" is not a known encoding'],
  ["run --log-level loud", "debug, info, warn, error, silent"],
  ["worker --log-format xml", "plain, json"],
  ["issue edit 1", "Say what to change"],
])("`%s` is a usage error", async (line, advice) => {
  const { exitCode, stdout, stderr } = await scratchUser().cli(line.split(" "));
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
  expect(stderr).toContain(advice);
});

test.each(["issue show", "explain", "logs", "diff"])("`%s` fails in one line on a missing issue", async (line) => {
  const { exitCode, stdout, stderr } = await scratchProject().cli([...line.split(" "), "99", "--json"]);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: "" });
  expect(stderr).toMatch(/^error: .*99.*\n$/);
});

test("--config is read before, between and after subcommands", async () => {
  const { cli, cwd } = scratchProject();
  writeFileSync(join(cwd, "bad.yaml"), "clarity_treshold: 3\n");
  for (const line of ["--config bad.yaml issue show 1", "issue --config bad.yaml show 1", "status --config bad.yaml"]) {
    const { exitCode, stderr } = await cli(line.split(" "));
    expect(exitCode).toBe(2);
    expect(stderr).toContain("clarity_threshold");
  }
});

test("a warning about settings stays out of the JSON", async () => {
  const { stdout, stderr } = await scratchProject().cli(["status", "--json"], { env: { HYDRAFLOW_NONSENSE: "1" } });
  expect(JSON.parse(stdout)).toEqual({ issues: [], trains: [] });
  expect(stderr).toMatch(/^warning: .*HYDRAFLOW_NONSENSE/);
});
