import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { printable } from "../../src/cli/terminal.ts";
import { scratchProject } from "./support.ts";

const NOISY = "a\u001b]0;title\u0007b\u009b2Jc\u202ed\be";
const CONTROL = /(?![\t\n])[\p{Cc}\u202e]/u;

const NOISY_AGENT = `
  import { writeFileSync } from "node:fs";
  import { json } from "node:stream/consumers";
  const noisy = ${JSON.stringify(NOISY)};
  const { role } = await json(process.stdin);
  if (role === "implement") writeFileSync("noisy.txt", noisy + "\\r\\n");
  const answers = {
    triage: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: noisy },
    plan: { outcome: "plan", summary: noisy },
    implement: { outcome: "done", summary: noisy },
    review: { verdict: "approve", summary: noisy },
  };
  console.log(noisy);
  console.log(JSON.stringify({ answer: answers[role] }));`;

test("printable text has no control character, and printable JSON keeps its value", () => {
  const text = fc.string({ unit: fc.oneof(fc.constantFrom(...NOISY, "\r", "\n"), fc.string({ unit: "binary" })) });
  const property = fc.property(text, (value) => {
    expect(printable(value)).not.toMatch(CONTROL);
    expect(JSON.parse(printable(JSON.stringify(value)))).toBe(value);
  });
  fc.assert(property, { seed: 1 });
});

test("no command passes on control characters from a user or an agent, except a piped diff", async () => {
  const { cli, text, json } = scratchProject(NOISY_AGENT);
  await json(["issue", "new", "--title", NOISY, "--body", NOISY]);
  const run = await cli(["run", "--until-idle"], { env: { HYDRAFLOW_MERGE: "manual" } });
  expect(run).toMatchObject({ exitCode: 0, stdout: "" });
  expect(run.stderr).toContain("#1");
  expect(run.stderr).not.toMatch(CONTROL);

  for (const line of ["status", "issue show 1", "explain 1", "logs 1", "diff 1", "logs 1 --json"]) {
    const stdout = await text(line.split(" "), { terminal: true, env: { NO_COLOR: "1" } });
    expect(stdout, line).toContain("\\u001b");
    expect(stdout, line).not.toMatch(CONTROL);
  }
  expect(await text(["diff", "1"])).toContain(`+${NOISY}\r\n`);
  expect((await json(["logs", "1"])).lines).toContainEqual(expect.objectContaining({ run: 1, role: "triage" }));
});

test("status is coloured and fitted in a terminal, and plain and whole in a pipe", async () => {
  const { text, json } = scratchProject();
  const title = "広い文字".repeat(20);
  await json(["issue", "new", "--title", title]);

  const fitted = await text(["status"], { terminal: true });
  expect(fitted).not.toBe(stripVTControlCharacters(fitted));
  expect(Math.max(...fitted.split("\n").map((line) => stringWidth(line)))).toBeLessThanOrEqual(60);

  const piped = await text(["status"]);
  expect(piped).toMatch(new RegExp(`#1 +${title} +triage +unknown`));
});
