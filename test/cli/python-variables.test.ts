import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PYTHON_VARIABLES } from "../../src/config/python-variables.ts";
import { childOf, fieldsOf, settingsShape } from "../../src/config/shape.ts";
import { scratchProject } from "./support.ts";

const VALUE = "invented-value";

function withDotenv(...lines: string[]) {
  const project = scratchProject();
  writeFileSync(join(project.cwd, ".env"), lines.join("\n"));
  return project;
}

test("every setting that the table names exists", () => {
  const keys = [...PYTHON_VARIABLES.values()].flatMap((advice) => /^Set `(.+?)`/.exec(advice)?.[1] ?? []);
  expect(keys).toContain("forge.repo");
  for (const key of keys) {
    const path = key.split(".");
    expect([...fieldsOf(path.slice(0, -1).reduce(childOf, settingsShape())).keys()]).toContain(path.at(-1));
  }
});

test("doctor and other commands name the setting that replaces a variable, in .env or the environment", async () => {
  const { cli } = withDotenv(`HYDRAFLOW_GITHUB_REPO=${VALUE}`);
  for (const command of ["doctor", "status"]) {
    const { stdout, stderr, exitCode } = await cli([command], { env: { HYDRAFLOW_DASHBOARD_PORT: VALUE } });
    expect(stdout + stderr).toMatch(/HYDRAFLOW_GITHUB_REPO.*`forge.repo`[\s\S]*HYDRAFLOW_DASHBOARD_PORT.*run --port/);
    expect(stdout + stderr).not.toContain("Did you mean");
    expect(exitCode).toBe(0);
  }
});

test.each([
  ["", 0],
  ["HYDRAFLOW_MAX_WORKERS=many", 2],
])("with every variable set, and %j, doctor has a finding for each and prints no value", async (more, status) => {
  const { cli } = withDotenv(...[...PYTHON_VARIABLES.keys()].map((name) => `${name}=${VALUE}`), more);
  const { stdout, exitCode } = await cli(["doctor", "--json"]);
  const details = JSON.parse(stdout).findings.map(({ detail }: { detail: string }) => detail);
  for (const [name, advice] of PYTHON_VARIABLES) {
    expect(details.filter((detail: string) => detail.includes(`(${name})`))).toEqual([expect.stringContaining(advice)]);
  }
  expect(stdout).not.toContain(VALUE);
  expect(exitCode).toBe(status);
});

test("an ignored variable that is badly written or repeated stops nothing", async () => {
  const { json } = withDotenv('HYDRAFLOW_REVIEW="open', "HYDRAFLOW_REVIEW=a", "HYDRAFLOW_SENTRY and some words");
  const { ok, findings } = await json(["doctor"]);
  expect(ok).toBe(true);
  expect(JSON.stringify(findings).match(/HYDRAFLOW_(REVIEW|SENTRY)/g)).toHaveLength(2);
});

test.each([
  [["# HYDRAFLOW_GITHUB_REPO=a/b", "SENTRY_DSN=x"], true],
  [["SENTRY_DSN=x"], false],
  [["HYDRAFLOW_TOKEN=x", "SENTRY_DSN=x"], false],
  [["HYDRAFLOW_GITHUB_REPO=a/b", "SENTRY_DSN=x", "STRIPE_KEY=x"], false],
  [["HYDRAFLOW_GITHUB_REPO=a/b"], false],
])("a name without the prefix is mentioned only in the Python one's .env: %j", async (lines, mentioned) => {
  const { text } = withDotenv(...lines);
  expect((await text(["doctor"], { env: { SENTRY_DSN: "x" } })).includes("SENTRY_DSN")).toBe(mentioned);
});
