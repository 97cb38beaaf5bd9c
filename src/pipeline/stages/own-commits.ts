import type { Event } from "../../domain/journal/events.ts";
import { union } from "../../domain/journal/patch.ts";
import { commitsOfRuns, type Unpushed } from "../../domain/journal/state.ts";
import { askPerson, type Outcome } from "../../domain/rules/outcome.ts";
import { changeText } from "../../domain/text/change-text.ts";
import { bullets, paragraphs } from "../../domain/text/format.ts";
import { summarizePaths } from "../../domain/text/path-list.ts";
import { sanitize } from "../../domain/text/sanitize.ts";
import type { History, Merge } from "../../ports/workspace.ts";
import { Halt, type Step } from "../step/step.ts";

// Keeps two kinds of commit out of an issue's change: a stranger's on a branch of the same name, and those that a rewritten
// base no longer has.

/** Halts the step if the branch holds work that nobody gave it. Review opens a pull request for one handed over. */
export async function requireOwnBranch(step: Step): Promise<void> {
  const { forge, repository } = step;
  const { base, branch } = await step.heads();
  if (branch === undefined && step.state.adopted)
    throw new Halt({ kind: "move", to: "review", reason: "Its branch is gone." });
  if (branch === undefined || step.state.change.pullRequest?.state === "open") return;
  if (await repository.contains(base, branch)) return;
  // `hydraflow checkout` puts unpushed work on the branch.
  const ours = [...step.state.branchHeads, ...commitsOfRuns(step.state)];
  for (const commit of ours) if (await repository.contains(branch, commit)) return;
  const name = step.branches.head;
  if ((await forge.findPullRequest(name, step.branches.base))?.state === "open") return;

  const detail = `The branch ${name} exists already, and was not made for this issue. Delete or rename it.`;
  const handOver = `To have that branch reviewed and merged as it is, label this issue \`${step.settings.label_prefix}-review\`.`;
  throw new Halt(askPerson({ cause: "failure", key: "branch", detail }, handOver));
}

/** In review, a head that a person pushed takes the place of the implementer's unfinished work. */
export async function noteTakeOver(step: Step): Promise<void> {
  const { branch: head } = await step.heads();
  const { change, understanding, branchHeads } = step.state;
  const isUnfinished = change.unpushed.commit !== undefined || understanding.feedback !== undefined;
  if (head && isUnfinished && !branchHeads.includes(head)) await step.append({ type: "taken_over", head });
}

/** The forge's head of the branch, unless the unpushed commit is to replace it. */
export async function branchToBuildOn(step: Step): Promise<string | undefined> {
  const { branch } = await step.heads();
  const replaced = branch === step.state.change.unpushed.replaces && (await step.unpushedCommit());
  return replaced ? undefined : branch;
}

/** The unpushed commit, with whatever people have pushed to the branch, on a history that the base still has. */
export async function workSoFar(step: Step): Promise<Merge> {
  const { repository } = step;
  const { base } = await step.heads();
  const [unpushed, branch] = [await step.unpushedCommit(), await branchToBuildOn(step)];
  const { replaces } = step.state.change.unpushed;
  if (unpushed && branch && replaces && (await repository.contains(branch, replaces))) {
    // Someone has pushed on top of the old history.
    return keepUnpushed(step, await replay(step, { head: branch, from: replaces, onto: unpushed }), []);
  }
  const work =
    unpushed && branch
      ? await withBranch(step, unpushed, branch)
      : { commit: unpushed ?? branch ?? base, conflicts: [] };
  const from = await forkToReplay(step, work.commit);
  if (from === undefined) return work;

  const replayed = await replay(step, { head: work.commit, from, onto: base });
  if (replayed.conflicts.length > 0 && !step.state.change.unpushed.formerBase) {
    // The files in conflict may be the very ones that the owner wanted gone.
    const detail = "The base was rewritten, and this issue's own commits do not apply to the new one.";
    const paths = sanitize(bullets(summarizePaths(replayed.conflicts)));
    const resume = "If you go on, the implementer resolves them, which may bring back what was taken out of them.";
    step.ask(
      { cause: "failure", key: `rewritten-${from}`, detail },
      paragraphs(`**${detail}** These conflict:`, paths, resume),
    );
  }
  return keepUnpushed(step, replayed, work.conflicts);
}

/**
 * Where the unpushed work began, if a person has rewritten the branch since. A merge of the two would bring back what they
 * took out, so only what came after this commit may be moved over.
 */
export async function startOnOldBranch(
  repository: History,
  { commit, builtOn }: Unpushed,
  branch: string,
): Promise<string | undefined> {
  const start =
    commit && builtOn && (await repository.has(builtOn)) && (await repository.commonAncestor(commit, builtOn));
  return start && !(await repository.contains(branch, start)) ? start : undefined;
}

async function withBranch(step: Step, unpushed: string, branch: string): Promise<Merge> {
  const from = await startOnOldBranch(step.repository, step.state.change.unpushed, branch);
  if (from === undefined) return step.repository.merge(unpushed, branch);
  const { commit, conflicts } = await replay(step, { head: unpushed, from, onto: branch });
  await step.append({ type: "built_on", branch, commit }, ...conflictEvents(conflicts));
  await step.share(commit);
  return { commit, conflicts };
}

/** In review, moves the branch onto a rewritten base. Gives nothing if the base was not rewritten. */
export async function replayBranch(step: Step): Promise<Outcome | undefined> {
  const { base, branch } = await step.heads();
  const from = branch && (await forkToReplay(step, branch));
  if (!branch || !from) return undefined;
  const { commit, conflicts } = await replay(step, { head: branch, from, onto: base });
  if (conflicts.length > 0 || commit === base) {
    const reason = "The base was rewritten, and the change no longer applies to it.";
    return { kind: "send_back", cycle: "conflict", reason, feedback: reason };
  }
  await step.push({ type: "replayed", commit, base, branch }, branch);
  return { kind: "again" };
}

/** Puts unpushed work that was built on `from` onto the base's tip. */
export async function catchUp(step: Step, head: string, from: string): Promise<void> {
  const { base } = await step.heads();
  // What has been pushed is never rewritten.
  const { commit, conflicts } = (await branchToBuildOn(step))
    ? await step.repository.merge(head, base)
    : await replay(step, { head, from, onto: base });
  await step.append({ type: "caught_up", commit, base, conflicts: [...conflicts] });
  await step.share(commit);
}

/** An adopted branch is never rewritten, so its author is asked to do that. */
async function forkToReplay(step: Step, head: string): Promise<string | undefined> {
  const from = await droppedFork(step, head);
  if (from === undefined || !step.state.adopted) return from;
  const detail = "This branch holds commits that its base no longer has, and a merge would bring them back.";
  const advice = "Rebase it onto the base, and go on. If you go on without that, it is taken as it is.";
  step.ask({ cause: "failure", key: `rewritten-${from}`, detail }, paragraphs(`**${detail}**`, advice));
  return undefined;
}

/** The commit at which `head` left an earlier base or another one, if today's base lacks it. */
async function droppedFork(step: Step, head: string): Promise<string | undefined> {
  const { repository } = step;
  const { base } = await step.heads();
  const current = await repository.commonAncestor(head, base);
  let latest: string | undefined;
  for (const earlier of [...step.state.change.bases, ...(await step.otherBases())]) {
    const fork = await repository.commonAncestor(head, earlier);
    if (fork === undefined || fork === current || (await repository.contains(base, fork))) continue;
    if (latest === undefined || !(await repository.contains(latest, fork))) latest = fork;
  }
  return latest;
}

function replay(step: Step, range: { head: string; from: string; onto: string }): Promise<Merge> {
  const { title, message } = changeText(step.state);
  return step.repository.replay(step.number, range, paragraphs(title, message));
}

async function keepUnpushed(step: Step, { commit, conflicts }: Merge, earlier: readonly string[]): Promise<Merge> {
  const { base, branch } = await step.heads();
  const paths = union(earlier, conflicts);
  await step.append({ type: "replayed", commit, base, branch }, ...conflictEvents(paths));
  await step.share(commit);
  return { commit, conflicts: paths };
}

function conflictEvents(paths: readonly string[]): Event[] {
  return paths.length > 0 ? [{ type: "conflicted", paths: [...paths] }] : [];
}
