import { type Answer, parseAnswer } from "../../../domain/answers.ts";
import { union } from "../../../domain/journal/patch.ts";
import { type Failure, type IssueState, isCleanRevert, type Run, runInPass } from "../../../domain/journal/state.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { commitText, nextWords } from "../../../domain/text/change-text.ts";
import { bullets, oneLine, paragraphs, plural } from "../../../domain/text/format.ts";
import { summarizePaths } from "../../../domain/text/path-list.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import { withTrailers } from "../../../domain/text/trailers.ts";
import { implementPrompt } from "../../prompts/implement.ts";
import { Halt, type Step } from "../../step/step.ts";
import { issueTrailers } from "../merge/earlier-merge.ts";
import { branchToBuildOn, catchUp, requireOwnBranch, workSoFar } from "../own-commits.ts";
import { recordAgentEdits } from "../proof/agent-edits.ts";
import { prove } from "../proof/prove.ts";
import { buildRevert } from "../revert.ts";
import { inspect } from "./guards.ts";
import { publish } from "./publish.ts";
import { readTemplate } from "./template.ts";

export async function implement(step: Step): Promise<Outcome> {
  const { revert, pushed } = step.state.change;
  if (revert && (isCleanRevert(step.state) || !(pushed ?? (await step.unpushedCommit()))))
    return buildRevert(step, revert);
  if (step.state.planning.plan?.plan.outcome !== "plan" && !step.state.adopted && !revert)
    return { kind: "move", to: "plan", reason: "There is no plan to implement yet." };
  await requireOwnBranch(step);
  // One that waits for the base has given up its slot, and needs no new run.
  if (step.state.stay.problem?.for !== "base") await reservePullRequest(step);

  const { answer, run } = await writeCode(step);
  if (answer.outcome === "replan") {
    const reason = `The implementer found that the plan cannot work: ${answer.summary}`;
    return { kind: "send_back", cycle: "route_back", reason, feedback: reason };
  }

  if ((await step.unpushedCommit()) === undefined)
    return { kind: "failed", reason: "The work of the last run cannot be found on this machine." };
  await step.fetchAgain();
  await requireOwnBranch(step);
  const { commit, conflicts } = await workSoFar(step);
  if (conflicts.length > 0) {
    return {
      kind: "failed",
      reason: `What was pushed during the run conflicts with the change in: ${conflicts.join(", ")}`,
    };
  }
  const failure = await inspect(step, commit);
  if (failure) return { kind: "failed", ...failure };

  const checked = await step.check({ commit });
  if (checked?.cause === "old_base") {
    await catchUp(step, commit, checked.base);
    return { kind: "again" };
  }
  if (checked) return { kind: "failed", ...(await withIgnoredFiles(step, checked)) };
  await recordAgentEdits(step, commit);
  await prove(step, commit);
  await reservePullRequest(step);
  return publish(step, commit, answer, run);
}

/** A file that git ignores is the usual reason why a check passes for the implementer and fails in a fresh clone. */
async function withIgnoredFiles(step: Step, { reason, output }: Failure): Promise<Failure> {
  const ignored = await step.workspace.ignoredFiles();
  const note = `It ran in a fresh clone, without these files, which git ignores. If the change needs one, stage it with \`git add -f\` or correct the ignore rule:\n${bullets(summarizePaths(ignored))}`;
  return { reason: paragraphs(reason, ignored.length > 0 && note), output };
}

/** Takes one of `max_open_pull_requests` before any money is spent on the change. */
async function reservePullRequest(step: Step): Promise<void> {
  const { stay, change } = step.state;
  if (stay.begun || change.revert || change.pullRequest?.state === "open") return;
  await step.withLease("pull-requests", async () => {
    const limit = step.settings.max_open_pull_requests;
    if ((await step.backlog.countPullRequests()) >= limit) {
      const detail = `The limit of ${plural(limit, "open pull request")} is reached (max_open_pull_requests).`;
      throw new Halt({ kind: "wait", wait: { for: "pull_request_slot", detail }, pollMs: 60_000 });
    }
    await step.append({ type: "began", activity: "implement" });
  });
}

/** Runs the implementer until it has an answer other than a question. Its edits become the unpushed commit. */
async function writeCode(step: Step): Promise<{ answer: Answer<"implement">; run: Run | undefined }> {
  const { repository } = step;
  const { failures, responses, catchUpConflicts } = step.state.pass;
  const answered = Object.keys(responses).filter((request) => request.startsWith("implement-"));
  const key = `implement-${failures.length}-${answered.length}${catchUpConflicts > 0 ? `-${catchUpConflicts}` : ""}`;
  let start = "";
  let trailers: readonly string[] = [];
  const answer = await step.run({
    role: "implement",
    key,
    prepare: async () => {
      start = await startingPoint(step);
      // Read now, so that saving a run that has been paid for needs nothing of the forge.
      trailers = await issueTrailers(step);
      // If the change itself broke the set-up, the agent still runs, to fix it.
      await step.setUp(start);
    },
    prompt: async (context) => {
      const { base } = await step.heads();
      return implementPrompt(context, {
        questions: questionsAsked(context.state),
        continuing: start !== base,
        template: await readTemplate(step, base),
        baseFailure: await step.knownBaseFailure(),
        conflicts: context.state.change.unpushed.conflicts,
      });
    },
    save: async (saved) => {
      const [{ base }, branch] = [await step.heads(), await branchToBuildOn(step)];
      const { title, message } = commitText(
        step.state,
        saved && { ...saved, title: saved.commit_title?.trim() || saved.title },
      );
      // An unpushed commit is replaced rather than built upon, so failed attempts leave no trace in the history.
      const parents = [...(branch ? [branch] : []), await repository.mergeBase(start, base)];
      const text = withTrailers(paragraphs(title, message), trailers);
      const { commit, refusal } = await step.workspace.commit(text, parents);
      // Refused files fail only an answer of `done`. A question may be about those very files.
      if (saved?.outcome !== "done") return { commit };
      if (commit !== branch || !mendsTitle(step, saved)) return { commit, refusal };
      const why = withTrailers(
        paragraphs(title, "This commit only runs the checks again, on the new title."),
        trailers,
      );
      return { commit: await repository.emptyCommit(commit, why), refusal };
    },
  });
  if (answer.outcome !== "blocked") return { answer, run: runInPass(step.state, key) };

  const hold = { cause: "answer", key, detail: `The implementer asks: ${oneLine(answer.summary)}` } as const;
  const message = paragraphs("**The implementer has a question.**", sanitize(answer.summary));
  throw new Halt({ kind: "ask", hold, message });
}

/** Many checks of a title run only on a push, and the old commit keeps its failure. */
function mendsTitle({ state }: Step, answer: Answer<"implement">): boolean {
  const before = state.planning.plan?.described;
  return (
    state.understanding.feedback?.cycle === "check" &&
    before !== undefined &&
    nextWords(state, answer, false).title !== before.title
  );
}

function questionsAsked({ runs, pass }: IssueState): string[] {
  return runs.flatMap(({ pass: start, end }) => {
    if (start !== pass.start || end?.result.kind !== "answer") return [];
    const parsed = parseAnswer("implement", end.result.answer);
    return parsed.ok && parsed.answer.outcome === "blocked" ? [parsed.answer.summary] : [];
  });
}

/** What the implementer is given. Any conflict in it is journalled, since not every kind shows in the files. */
async function startingPoint(step: Step): Promise<string> {
  const { repository } = step;
  const work = await workSoFar(step);
  const [{ base }, branch] = [await step.heads(), await branchToBuildOn(step)];
  if (branch) await step.record({ type: "built_on", branch });
  const { cycle } = step.state.understanding.feedback ?? {};
  // Once a branch is pushed, the base is brought into it only for a clash, a new plan, or a failure that comes from it.
  const isPushed = branch !== undefined && !(await repository.contains(base, branch));
  const { baseFailure, unpushed } = step.state.change;
  const wantsBase = !isPushed || cycle === "conflict" || cycle === "route_back" || baseFailure || unpushed.formerBase;
  const start = wantsBase ? await repository.merge(work.commit, base) : work;
  const paths = union(work.conflicts, start.conflicts);
  if (paths.length > 0) await step.record({ type: "conflicted", paths });
  return start.commit;
}
