import { expect, test } from "vitest";
import { scratchProject } from "./support.ts";

/** Makes Node itself warn, as a deprecated call in a library would. */
const NODE_WARNS = "data:text/javascript,process.once('beforeExit',()=>process.emitWarning('old'))";

const recordsOf = (stderr: string) =>
  stderr
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("--log-format json writes only JSON lines, even in a terminal, and hides secrets", async () => {
  const { cli } = scratchProject();
  await cli(["issue", "new", "--title", "Title"]);
  await cli(["pause"]);
  // The start-up line names the state folder, which here holds the token.
  const env = { HYDRAFLOW_TOKEN: "local/state", NODE_OPTIONS: `--import=${NODE_WARNS}` };
  const args = ["run", "--until-idle", "--log-format", "json", "--log-level", "debug"];
  const { exitCode, stdout, stderr } = await cli(args, { env, terminal: true });

  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: "" });
  const records = recordsOf(stderr);
  const repo = expect.any(String);
  for (const fields of [
    { level: "info", msg: expect.stringMatching(/^Starting on .*\[redacted\]/) },
    { level: "warn", repo, msg: expect.stringContaining("No check_command") },
    { level: "warn", msg: "Warning: old" },
    { level: "info", repo, issue: 1 },
    { level: "debug", repo, issue: 1 },
  ]) {
    expect(records).toContainEqual(expect.objectContaining(fields));
  }
});

test("--log-level warn leaves out the story", async () => {
  const { cli } = scratchProject();
  await cli(["issue", "new", "--title", "Title"]);
  await cli(["pause"]);
  const { stderr } = await cli(["run", "--until-idle", "--log-level", "warn"]);
  expect(stderr).toMatch(/^([\d-]+ [\d:]+ {2}warning: .*\n)+$/);
});

test("the error that ends a worker is a JSON line, at any level", async () => {
  const { exitCode, stderr } = await scratchProject().cli(["worker", "--log-format", "json", "--log-level", "silent"]);
  expect(exitCode).toBe(2);
  expect(recordsOf(stderr)).toMatchObject([{ level: "error", msg: expect.stringContaining("database_url") }]);
});
