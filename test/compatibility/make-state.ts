// Leads a release into every stage, hold and awkward moment. endings.ts says how each issue goes on from there.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { answer, BLOCKED, BRIEF, HANG, QUESTION, split, VAGUE } from "./answers.ts";
import { type Site, until } from "./site.ts";

type Running = ReturnType<Site["start"]>;

const CHOICE = { "triage-1": VAGUE, "discover-1": answer(BRIEF), "shape-1": answer(QUESTION) };
const EDIT = 'echo "$title" > "earlier-$number.txt"';
const PROTECTED = { "implement-1": 'mkdir -p .github/workflows; echo "on: push" > ".github/workflows/$number.yml"' };

function controls(site: Site) {
  const row = async (title: string) => (await site.status()).find((issue) => issue.title === title);
  const numberOf = async (title: string) => String((await until(`"${title}" is listed`, () => row(title))).number);
  const waitOf = async (title: string) => (await row(title))?.waiting?.for;
  const comment = async (title: string, body: string) =>
    site.json([["issue", "comment", await numberOf(title), "--body", body]]);
  const storyLength = async (title: string): Promise<number> =>
    (await site.json([["explain", await numberOf(title)]]))[0].story.length;
  const journalled = (title: string, lines: number) =>
    until(`the story of "${title}" has ${lines} lines`, async () => (await storyLength(title)) >= lines);
  return {
    numberOf,
    journalled,
    comment,
    waits: (title: string, cause: string) =>
      until(`"${title}" waits for ${cause}`, async () => (await waitOf(title)) === cause),
    hung: (title: string) => until(`"${title}" hangs`, () => existsSync(join(site.folder, "hung", title))),
    async file(title: string, script: Record<string, string> = {}, label = "hydraflow-plan"): Promise<number> {
      site.script(title, script);
      const [filed] = await site.json([["issue", "new", "--title", title, "--body", "Café ☕", "--label", label]]);
      return filed.number;
    },
    /** Comments, and waits until the journal has it. */
    async say(title: string, body: string) {
      const before = await storyLength(title);
      await comment(title, body);
      await journalled(title, before + 1);
    },
  };
}

async function kill(running: Running) {
  running.kill("SIGKILL");
  await running;
}

/** The local forge, with no commands to run. */
async function local(site: Site) {
  const { file, comment, say, waits, hung, numberOf, journalled } = controls(site);
  site.initialise({ max_issue_attempts: 2, max_concurrent_runs: 2 });
  const find = "hydraflow-find";
  const triage = (fields: object) => ({ "triage-1": answer({ clarity_score: 2, needs_discovery: false, ...fields }) });

  await file("Merged", {}, find);
  await file("Closed", triage({ verdict: "close", reason: "It is done already.", duplicate_of: 1 }), find);
  await file("Parked", triage({ verdict: "park", reason: "Facts are missing.", questions: ["Which page?"] }), find);
  await file("Held for a choice", CHOICE, find);
  await file("Chosen", CHOICE, find);
  await file("Answered while stopped", { "plan-1": BLOCKED });
  await file("Held after failures", { "implement-1": `${EDIT}; exit 1`, "implement-2": "exit 1" });
  await file("Held at its cap", { "plan-1": `usage='"cost_usd":26'` });
  await file("Held for a protected path", PROTECTED);
  await file("Protected path approved", PROTECTED);
  site.write(`shop/issue-${await file("Waiting to merge")}.txt`, "In the way.\n");
  await file("Epic", { "plan-1": split("Merged child", "Held for an answer", "Dependent child") });
  site.script("Held for an answer", { "implement-1": `${EDIT}; ${BLOCKED}` });
  await file("Held for a child", { "plan-1": split("Merged sibling", "Dropped child") });
  site.script("Dropped child", { "plan-1": BLOCKED });
  await site.runUntilIdle();

  const running = site.start(["run", "--no-dashboard"]);
  await site.json([["issue", "close", await numberOf("Dropped child")]]);
  await waits("Held for a child", "child");

  const changes = answer({ verdict: "changes", summary: "Not yet.", findings: ["Round the total."] });
  await file("Paused in rework", { "review-1": changes, "implement-2": `${EDIT}; ${HANG}` });
  await file("Aborted", { "implement-1": `${EDIT}; ${HANG}` });
  await hung("Paused in rework");
  await say("Paused in rework", "/pause");
  await hung("Aborted");
  await say("Aborted", "/abort");

  // These take both slots, so whatever comes after them is journalled and no more.
  const brief = answer({ ...BRIEF, needs_human_choice: false });
  await file("Killed in review", { "review-1": HANG });
  await hung("Killed in review");
  await file("Killed in discovery", { "triage-1": VAGUE, "discover-1": brief, "discover_check-1": HANG }, find);
  await hung("Killed in discovery");

  await say("Chosen", "B");
  await say("Protected path approved", "/approve");
  await say("Paused in rework", "/steer Keep the old flag.");
  await file("Held by a person");
  // `status` goes by the label alone, so only the story shows that `run` has seen each move.
  await journalled("Held by a person", 1);
  await site.json([["issue", "edit", await numberOf("Held by a person"), "--add-label", "hydraflow-hitl"]]);
  await journalled("Held by a person", 2);
  await kill(running);
  await comment("Answered while stopped", "Use euros.");
}

/** Has `run` journal these approvals while it can act on none: its slots are taken, and merges are paused. */
async function approveAndKill(site: Site, running: Running, titles: string[]) {
  await site.json([["pause"]]);
  for (const title of titles) await controls(site).say(title, "/approve");
  await kill(running);
}

/** An entry of `repos` whose plans and merges wait for a person. Its set-up leaves a file that must not be committed. */
async function manual(site: Site) {
  const { file, comment, hung } = controls(site);
  site.initialise({
    repos: [{ name: "ledger", forge: { kind: "local" }, plan_approval: "manual", merge: "manual" }],
    setup_command: "echo built > généré.txt",
    check_command: 'test ! -e slow.txt || test -z "$HUNG" || { touch "$HUNG"; sleep 300; }',
    workspace: { env: ["HUNG"] },
    max_concurrent_runs: 2,
  });
  for (const title of ["Held for its plan", "Plan approved", "Held for its merge", "Merge approved"]) await file(title);
  await file("Killed in implement", { "implement-1": `${EDIT}; ${HANG}` });
  await file("Killed in its check", { "implement-1": "echo slow > slow.txt" });
  await site.runUntilIdle();
  for (const title of ["Held for its merge", "Merge approved"]) await comment(title, "/approve");
  await site.runUntilIdle();

  const running = site.start(["run", "--no-dashboard"], { HUNG: join(site.folder, "hung", "Killed in its check") });
  for (const title of ["Killed in implement", "Killed in its check"]) {
    await comment(title, "/approve");
    await hung(title);
  }
  await approveAndKill(site, running, ["Plan approved", "Merge approved"]);
}

/** The holds that only a remote forge has. Nothing checks a change here. */
async function github(site: Site) {
  if (!site.github) throw new Error("This site needs the GitHub stand-in.");
  const { settings, maintainer, outsider } = site.github;
  site.initialise({ forge: settings, ci_grace_seconds: 0, poll_interval: 1, max_concurrent_runs: 1 });
  for (const title of ["Held as unchecked", "Unchecked approved"]) {
    await maintainer.file({ title, labels: ["hydraflow-plan"] });
  }
  for (const title of ["Held for its text", "Text approved"]) {
    const number = await outsider.file({ title, body: "As labelled." });
    await maintainer.label(number, "hydraflow-find");
    site.github.advanceClock(1);
    await outsider.edit(number, { body: "As edited." });
  }
  await site.runUntilIdle();

  const { file, hung } = controls(site);
  const number = await file("Closed while stopped", { "plan-1": HANG });
  const running = site.start(["run", "--no-dashboard"]);
  await hung("Closed while stopped");
  await approveAndKill(site, running, ["Unchecked approved", "Text approved"]);
  await maintainer.close(number);
}

export const MAKERS = [
  { name: "local", forge: "local", make: local },
  { name: "manual", forge: "local", make: manual },
  { name: "github", forge: "github", make: github },
] as const;
