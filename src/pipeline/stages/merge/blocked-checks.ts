import type { EventOf } from "../../../domain/journal/events.ts";
import type { Check } from "../../../domain/pull-request.ts";
import type { CheckVerdict } from "../../../domain/rules/merge-readiness.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { scopes } from "../../../domain/rules/problems.ts";
import { oneLine } from "../../../domain/text/format.ts";
import type { ForgeServer } from "../../../ports/forge-server.ts";
import type { Step } from "../../step/step.ts";
import { updateBranch } from "../pull-request.ts";
import { type Candidate, rerun } from "./failed-checks.ts";
import { list, waitForChecks } from "./waits.ts";

// Checks that no change to the code would get a result for. They cost no run and no attempt, and a person is told.

const FIRST_RETRY_MS = 300_000;
const LONGEST_RETRY_MS = 7_200_000;
/** A job that cannot start is turned away within seconds of being queued. */
const TURNED_AWAY_MS = 120_000;

export async function handleBlockedChecks(
  step: Step,
  server: ForgeServer,
  pull: Candidate,
  { obstacle, checks, othersRunning }: Extract<CheckVerdict, { kind: "blocked" }>,
): Promise<Outcome> {
  switch (obstacle) {
    case "no_runner":
      return retryWithBackOff(step, server, pull.head, checks);
    case "not_started":
      return startAgain(step, server, pull.head, checks, othersRunning);
    case "broken_workflow":
      return handleBrokenWorkflow(step, server, pull, checks);
    case "approval": {
      // Each pull request needs its own click, so each has its own item in the inbox.
      const detail = `${namesOf(checks)} needs a person on the forge, most often to approve it.${evidence(checks)}`;
      return { kind: "wait", wait: { for: "merge", detail } };
    }
  }
}

/** Nothing says that the cause will pass, so the tries are bounded. Each pull request then needs its own click. */
async function startAgain(
  step: Step,
  server: ForgeServer,
  head: string,
  checks: readonly Check[],
  othersRunning: boolean,
): Promise<Outcome> {
  const mayRerun = retriesOf(step, head).length < step.settings.max_ci_reruns;
  if (mayRerun && (await rerun(step, server, head, checks, true))) return { kind: "again" };
  // Nobody can start a job again while others of its workflow are running.
  if (othersRunning)
    return waitForChecks(`${namesOf(checks)} has no result, and waits for the other checks to finish.`);

  const detail =
    `${namesOf(checks)} did not start, or was cancelled.${evidence(checks)} Run it again on the forge. ` +
    "If it need not pass, add it to `ignore_checks`; if the code is at fault, reply `/steer TEXT`.";
  return { kind: "wait", wait: { for: "merge", detail }, ...(mayRerun && { pollMs: FIRST_RETRY_MS }) };
}

/** Paying a bill restarts no job, so they are tried again: at once, in case it was a blip, and then with back-off. */
async function retryWithBackOff(
  step: Step,
  server: ForgeServer,
  head: string,
  checks: readonly Check[],
): Promise<Outcome> {
  const tries = retriesOf(step, head);
  const last = tries.at(-1);
  const dueAt = last ? last.at + Math.min(FIRST_RETRY_MS * 2 ** (tries.length - 1), LONGEST_RETRY_MS) : 0;
  const mayRerun = step.settings.max_ci_reruns > 0;
  const isDue = mayRerun && step.now() >= dueAt;
  if (isDue && (await rerun(step, server, head, checks, true))) return { kind: "again" };

  const remedy = mayRerun && !isDue ? "it is tried again by itself, or run it again yourself" : "run it again there";
  const detail = `${namesOf(checks)} did not start.${evidence(checks)} Mend that on the forge; then ${remedy}.`;
  // A refused rerun is not journalled, so only a slower poll keeps it from being asked for all the time.
  return { ...waitForPerson(step, "no_runner", detail), ...(isDue && { pollMs: FIRST_RETRY_MS }) };
}

/** The wait that the issue is in, while a new try may yet be turned away. The inbox must not empty and fill each time. */
export function keepWhileRetrying(step: Step, head: string): Outcome | undefined {
  const { problem } = step.state.stay;
  const last = retriesOf(step, head).at(-1);
  if (problem?.scope !== scopes.ci(step.repo, "no_runner") || !last) return undefined;
  return step.now() < last.at + TURNED_AWAY_MS ? waitForPerson(step, "no_runner", problem.detail) : undefined;
}

async function handleBrokenWorkflow(
  step: Step,
  server: ForgeServer,
  { head, base, withBase }: Candidate,
  checks: readonly Check[],
): Promise<Outcome> {
  const pathsOf = (some: readonly Check[]): string[] => [...new Set(some.map((one) => one.workflow?.path ?? one.name))];
  const describe = (some: readonly Check[]): string =>
    `The forge could not run the workflow ${list(pathsOf(some))}. Its file may be invalid, or use an action that is not allowed.${evidence(some)}`;

  const changed = await step.repository.changedFiles(base, head);
  const own = checks.filter(({ workflow }) => workflow && changed.includes(workflow.path));
  if (own.length > 0) return { kind: "send_back", cycle: "check", reason: describe(own), feedback: describe(own) };

  // Such a run cannot be started again, so it takes a new commit.
  if (withBase) {
    const brokenOnBase = pathsOf((await server.readChecks(base)).filter((one) => one.obstacle === "broken_workflow"));
    if (!pathsOf(checks).some((path) => brokenOnBase.includes(path))) return updateBranch(step, head, withBase, base);
  }
  const remedy = "Once that is mended, the next commit on the base or on the branch starts it again.";
  return waitForPerson(step, "broken_workflow", `${describe(checks)} ${remedy}`);
}

export function waitForUnreadable(step: Step, names: readonly string[]): Outcome {
  const detail =
    `These required checks have not appeared: ${list(names)}. This token cannot read other Apps' check runs. ` +
    "If they are such, use an App or a classic token, or merge by hand.";
  return waitForPerson(step, "unreadable", detail);
}

function waitForPerson(step: Step, cause: string, detail: string): Extract<Outcome, { kind: "wait" }> {
  const problem = { for: "forge", scope: scopes.ci(step.repo, cause), needsPerson: true } as const;
  return { kind: "wait", wait: { for: "checks", detail, problem } };
}

function retriesOf({ state }: Step, head: string): (Omit<EventOf<"rerun">, "type"> & { at: number })[] {
  return state.change.reruns.filter(({ commit, afterBase }) => commit === head && afterBase);
}

function namesOf(checks: readonly Check[]): string {
  return list([...new Set(checks.map(({ name }) => name))].sort());
}

/** The forge's own reason, and where to look. A job's address changes with each try, so its run's is given. */
function evidence(checks: readonly Check[]): string {
  const { reason, url } = checks.find((check) => check.reason) ?? checks[0] ?? {};
  const page = url?.replace(/\/job\/\d+$/, "");
  return (reason ? ` ${oneLine(reason, 300).replace(/\.?$/, ".")}` : "") + (page ? ` (${oneLine(page)})` : "");
}
