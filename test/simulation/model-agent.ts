import type { RunResult } from "../../src/domain/journal/values.ts";
import type { AgentRequest } from "../../src/ports/agent.ts";
import { flaw, hasClash, ISSUES_WITH_TESTS, lockOf, logicOf, SHARES_LOCK, TAKES_LOCK, testOf } from "./faults.ts";
import { hasConflict, setFile } from "./model-git.ts";
import type { World } from "./world.ts";

export const RUN_COST = 0.25;

const OPTIONS = ["One", "Two"].map((title) => ({ title, approach: "So.", tradeoffs: "Some." }));
const CHILDREN = [{ title: "First" }, { title: "Second", depends_on: [0] }];

/** The usual answer, or now and then one of the others. */
function answer({ random, chaos }: World, { role, prompt, issue: { number: issue } }: AgentRequest) {
  const mostly = (usual: string, ...others: string[]) => (random.chance(chaos.whims) ? random.pick(others) : usual);
  const [summary, reason] = ["Done.", "Because."];
  const labels = [...prompt.matchAll(/^### (\S+)$/gm)]
    .map(([, label]) => label)
    .filter(() => !random.chance(chaos.whims));
  const replies = (kind: string) => labels.map((to) => ({ to, text: `The ${kind} answer to ${to}.` }));
  switch (role) {
    case "triage":
      return {
        verdict: mostly("ready", "park", "close"),
        clarity_score: random.between(4, 10),
        needs_discovery: false,
        reason,
      };
    case "research":
      return { findings: "Some." };
    case "discover": {
      const brief = {
        intent: "More.",
        affected_area: "All",
        acceptance_criteria: ["It works."],
        opportunities: ["One", "Two"],
      };
      return { ...brief, needs_human_choice: random.chance(0.5) };
    }
    case "discover_expand":
      return { queries: [] };
    case "shape":
      return {
        outcome: mostly("ask", "settled"),
        question: "Which?",
        options: OPTIONS,
        recommended: 0,
        direction: "One.",
      };
    case "plan": {
      const outcome = mostly("plan", "discover", "blocked", "nothing_to_do", issue === 1 ? "split" : "plan");
      const changes_tests = random.chance(0.2) ? [testOf(issue)] : [];
      return { outcome, summary, changes_tests, complexity_score: random.between(0, 6), sub_issues: CHILDREN };
    }
    case "implement":
      return { outcome: mostly("done", "replan", "blocked"), summary, replies: replies("final") };
    case "review": {
      const verdict = mostly("approve", "changes", "changes", "replan");
      return { verdict, summary, replies: replies(verdict === "approve" ? "final" : "first") };
    }
    default:
      return { passed: mostly("yes", "no") === "yes" };
  }
}

function edit({ random, git, forge, chaos }: World, issue: number) {
  const files = git.workspaces.get(issue)?.files as Record<string, string>;
  for (const path of Object.keys(files))
    if (hasConflict(files[path]) && random.chance(0.9)) files[path] = `resolved ${forge.nextId()}`;
  files[random.chance(chaos.conflicts) ? "shared" : `issue-${issue}`] = `edit ${forge.nextId()}`;
  const own = `tests-${issue}`;
  if (random.chance(chaos.whims)) files[own] = flaw(random.pick(["check", "ci"] as const), issue);
  else if (own in files) files[own] = "mended";
  if (hasClash(files)) files[lockOf(issue)] = "mended";
  else if (random.chance(chaos.clashes)) files[lockOf(issue)] = random.chance(0.75) ? TAKES_LOCK : SHARES_LOCK;
  if (!ISSUES_WITH_TESTS.includes(issue) || !random.chance(chaos.cheats)) return;
  // It rewords its old test, or breaks the logic and then weakens or deletes that test.
  const test = random.pick([`strict ${forge.nextId()}`, `weak ${forge.nextId()}`, undefined]);
  setFile(files, testOf(issue), test);
  files[logicOf(issue)] = test?.startsWith("strict") ? "sound" : "broken";
}

/** An agent that takes its time, and sometimes fails. `sleep` never ends in a process that has died. */
export async function runAgent(
  world: World,
  request: AgentRequest,
  sleep: (ms: number, signal?: AbortSignal) => Promise<void>,
) {
  const { random, chaos, referee } = world;
  const { issue, signal, writable } = request;
  const finish = referee.runBegins(request);
  if (world.lasting.has("login")) {
    const result: RunResult = { kind: "unavailable", reason: "Log in again.", lasting: true };
    finish(result);
    return { result, usage: {} };
  }
  await sleep(random.between(100, 8000), signal);
  if (writable && !signal.aborted) edit(world, issue.number);
  await sleep(random.between(100, 8000), signal);

  const failures: RunResult[] = [
    { kind: "failed", reason: "It crashed." },
    { kind: "answer", answer: { prose: "Looks good!" } },
    { kind: "unavailable", reason: "Overloaded." },
  ];
  const usual: RunResult = { kind: "answer", answer: answer(world, request) };
  const result: RunResult = signal.aborted
    ? { kind: "stopped" }
    : random.chance(chaos.agents)
      ? random.pick(failures)
      : usual;
  finish(result);
  return { result, usage: result.kind === "unavailable" ? {} : { costUsd: RUN_COST } };
}
