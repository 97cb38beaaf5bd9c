import { expect, test } from "vitest";
import { scratchProject } from "./support.ts";

const MEGABYTE = 1024 * 1024;
const FROM_STDIN = ["issue", "new", "--title", "Large", "--body-file", "-"];

test("an issue is filed, edited, commented on, closed and reopened", async () => {
  const { json } = scratchProject();
  const filed = await json(["issue", "new", "--title", "Old", "--body", "--version", "--label", "a", "--label", "b"]);
  expect(filed).toEqual({ number: 1 });
  await json(["issue", "edit", "1", "--title", "New", "--add-label", "c", "--remove-label", "a"]);
  await json(["issue", "comment", "1", "--body-file", "-"], { input: "Two\nlines" });
  await json(["issue", "close", "1"]);

  const issue = await json(["issue", "show", "#1"]);
  expect(issue).toMatchObject({ title: "New", body: "--version", state: "closed", comments: [{ body: "Two\nlines" }] });
  expect(issue.labels.toSorted()).toEqual(["b", "c", "hydraflow-find"]);

  await json(["issue", "reopen", "1"]);
  expect((await json(["status"])).issues).toMatchObject([
    { number: 1, state: "open", stage: "triage", cost_usd: null },
  ]);
});

test("an import files every issue, or none", async () => {
  const { cli, json } = scratchProject();
  const refused = await cli(["issue", "import", "-"], { input: '{"title": "Good"}\n{"body": "No title"}\n' });
  expect(refused.exitCode).toBe(2);
  expect(refused.stderr).toContain("line 2");

  const input = JSON.stringify([{ title: "One" }, { title: "Two", labels: [{ name: "hydraflow-plan" }] }]);
  expect(await json(["issue", "import", "-"], { input })).toEqual({ numbers: [1, 2] });
  expect((await json(["issue", "show", "2"])).labels).toEqual(["hydraflow-plan"]);
});

test("a body at the size limit comes back whole through a pipe, and a larger one is refused", async () => {
  const { cli } = scratchProject();
  const refused = await cli(FROM_STDIN, { input: "x".repeat(MEGABYTE + 1) });
  expect(refused.exitCode).toBe(2);
  expect(refused.stderr).toContain("1 MB");

  await cli(FROM_STDIN, { input: "x".repeat(MEGABYTE) });
  expect(JSON.parse((await cli(["issue", "show", "1", "--json"])).stdout).body.length).toBe(MEGABYTE);
});

test("a reader that stops early causes no error", async () => {
  const { cli, json } = scratchProject();
  await json(FROM_STDIN, { input: "line\n".repeat(200_000) });
  const child = cli(["issue", "show", "1"]);
  child.stdout.once("data", () => child.stdout.destroy());
  const { exitCode, stderr } = await child;
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
});

test("an issue that is closed as not planned brings the one that it blocks to a person", async () => {
  const { cli, json } = scratchProject();
  await json(["issue", "new", "--title", "Blocker"]);
  await json(["issue", "new", "--title", "Blocked", "--body", "Blocked by #1", "--label", "hydraflow-plan"]);
  await json(["issue", "close", "1", "--not-planned"]);
  await cli(["run", "--until-idle"]);
  expect((await json(["inbox"])).items).toMatchObject([{ number: 2, for: "blocker" }]);
});
