import type { AgentEdit } from "../../../domain/journal/pull-request-events.ts";
import type { FileEdit } from "../../../domain/proof/experiments.ts";
import type { Step } from "../../step/step.ts";

// An adopted pull request has no plan. Its author answers for the tests that they changed, and our agent for the rest.

/** Journals the files in which `commit` is more than the branch and the base that was merged into it. */
export async function recordAgentEdits(step: Step, commit: string): Promise<void> {
  const { repository } = step;
  const { base, branch } = await step.heads();
  if (!step.state.adopted || branch === undefined) return;
  const untouched = await repository.merge(branch, await repository.mergeBase(commit, base));
  const paths = differingFiles(await repository.listFiles(untouched.commit), await repository.listFiles(commit));
  if (paths.length > 0) await step.record({ type: "agent_edited", edit: { commit, from: branch, paths } });
}

export function differingFiles(one: ReadonlyMap<string, string>, other: ReadonlyMap<string, string>): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((path) => one.get(path) !== other.get(path)).sort();
}

/** The edits that put each file back as it was before the agent first changed it. */
export async function undoAgentEdits(step: Step, head: string): Promise<FileEdit[]> {
  const { repository } = step;
  const undone = new Map<string, FileEdit>();
  // Newest first, following each file back through the commits in which the agent left it.
  const leftIn = new Map<string, string>();
  for (const { commit, from, paths } of step.state.change.agentEdits.toReversed()) {
    // Commits that the author has pushed over may be gone from a new mirror.
    const isKnown = await repository.has(commit);
    const before = isKnown ? from : await repository.mergeBase(head, (await step.heads()).base);
    for (const path of paths) {
      if (isKnown && !(await survives(step, path, { commit, from }, leftIn.get(path) ?? head))) continue;
      undone.set(path, { path, from: before });
      leftIn.set(path, before);
    }
  }
  return [...undone.values()];
}

/** A rebase hides who changed what. So an edit counts as gone only if the file is the author's or the base's again. */
async function survives(
  step: Step,
  path: string,
  { commit, from }: Omit<AgentEdit, "paths">,
  later: string,
): Promise<boolean> {
  const { repository } = step;
  if (await repository.contains(later, commit)) return true;
  const fork = await repository.mergeBase(later, (await step.heads()).base);
  const [now, left, ...others] = await Promise.all(
    [later, commit, from, fork].map((each) => repository.readFile(each, path)),
  );
  return now === left || !others.includes(now);
}

/** The branch as it was before the agent changed any of these files, if it has. */
export async function beforeAgentEdits(
  step: Step,
  head: string,
  paths: readonly string[],
): Promise<string | undefined> {
  const starts = (await undoAgentEdits(step, head)).flatMap(({ path, from }) => (paths.includes(path) ? [from] : []));
  return step.state.change.agentEdits.find(({ from }) => starts.includes(from))?.from;
}
