import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchProject } from "./support.ts";

const ASKING_AGENT = `
  import { json } from "node:stream/consumers";
  const option = (title) => ({ title, approach: "Store it there.", tradeoffs: "Noisy \\u001b[2J text." });
  const answers = {
    triage: { verdict: "ready", clarity_score: 2, needs_discovery: true, reason: "Vague." },
    discover: {
      intent: "Notes should outlast a restart.", affected_area: "storage", acceptance_criteria: ["A note is kept."],
      opportunities: ["A file", "A database"], needs_human_choice: true,
    },
    discover_check: { passed: true },
    shape: { outcome: "ask", question: "Where?", options: [option("A file"), option("A database")], recommended: 1 },
    shape_check: { passed: true },
  };
  console.log(JSON.stringify({ answer: answers[(await json(process.stdin)).role] }));`;

async function askedProject() {
  const project = scratchProject(ASKING_AGENT);
  await project.json(["issue", "new", "--title", "Keep notes"]);
  await project.cli(["run", "--until-idle"]);
  return project;
}

test("a piped inbox lists the options as text, with a command that answers when pasted", async () => {
  const { cli, text, json, cwd, env } = await askedProject();
  const { stdout } = await cli(["inbox"]);
  expect(stdout).toContain("#1 Keep notes · waits for a choice");
  expect(stdout).toMatch(/A\. A file\n[\s\S]*B\. A database \(recommended\)\n/);
  expect(stdout).toContain("Noisy \\u001b[2J text.");

  await execa("sh", ["-c", `node ${/\$ (.*choose.*)/.exec(stdout)?.[1]}`], { cwd, env, extendEnv: false });
  expect((await json(["issue", "show", "1"])).comments.at(-1).body).toBe("/choose B");
  expect((await json(["inbox"])).items).toMatchObject([{ number: 1, for: "choice", answered: true }]);
  expect(await text(["inbox"])).toContain("Answered.");
});

test("issue show leaves out the markup of the pipeline's comments, except in JSON", async () => {
  const { text } = await askedProject();
  const stdout = await text(["issue", "show", "1"]);
  expect(stdout).toContain("Notes should outlast a restart.");
  expect(stdout).not.toMatch(/<!--|<\/?details>|<summary>/);
  expect(await text(["issue", "show", "1", "--json"])).toMatch(/<!-- hydraflow:.*<details>/);
});

test("no agent runs between pause and resume", async () => {
  const { cli, text, json } = scratchProject(ASKING_AGENT);
  await json(["issue", "new", "--title", "Keep notes"]);
  expect(await json(["pause"])).toEqual({ paused: true });
  await cli(["run", "--until-idle"]);
  expect((await json(["explain", "1"])).runs).toBe(0);
  expect(await text(["status"])).toContain("waits for hydraflow resume");
  expect(await text(["inbox"])).toBe("Nothing waits for you.\n");

  expect(await json(["resume"])).toEqual({ paused: false });
  await cli(["run", "--until-idle"]);
  expect((await json(["explain", "1"])).stage).toBe("hitl");
});
