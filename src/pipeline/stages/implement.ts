import { type Answer, parseAnswer } from "../../domain/answers.ts";
import { commitText } from "../../domain/change-text.ts";
import type { Outcome } from "../../domain/outcome.ts";
import { defuse } from "../../domain/posting.ts";
import type { IssueState } from "../../domain/state.ts";
import { oneLine, paragraphs, plural } from "../../domain/text.ts";
import { draftOf } from "../drafts.ts";
import { Halt } from "../halt.ts";
import { implementPrompt } from "../prompts/implement.ts";
import type { Step } from "../step.ts";
import { check, setUp } from "./checks.ts";
import { inspect, requireApprovalOfProtected } from "./guards.ts";
import { ensurePullRequest } from "./pull-request.ts";

export async function implement(step: Step): Promise<Outcome> {
  if (step.state.plan?.plan.outcome !== "plan")
    return { kind: "move", to: "plan", reason: "There is no plan to implement yet." };
  await reservePullRequest(step);

  const answer = await writeCode(step);
  if (answer.outcome === "replan") {
    const reason = `The implementer found that the plan cannot work: ${answer.summary}`;
    return { kind: "send_back", cycle: "route_back", reason, feedback: reason };
  }

  const draft = await draftOf(step.pipeline.repository, step.number, step.state);
  if (draft === undefined)
    return { kind: "failed", reason: "The work of the last run cannot be found on this machine." };
  const commit = await withBranch(step, draft);
  const failure = (await inspect(step, commit)) ?? (await check(step, { commit }));
  return failure ? { kind: "failed", ...failure } : publish(step, commit, answer);
}

/** Takes one of `max_open_pull_requests` before any money is spent on the change. */
async function reservePullRequest(step: Step): Promise<void> {
  const { store, repo } = step.pipeline;
  if (step.state.pass.begun || step.state.work.pullRequest?.state === "open") return;
  await store.withLease(`pull-requests:${repo}`, async () => {
    const limit = step.settings.max_open_pull_requests;
    if ((await store.journals.countPullRequests(repo)) >= limit) {
      const detail = `The limit of ${plural(limit, "open pull request")} is reached (max_open_pull_requests).`;
      throw new Halt({ kind: "wait", wait: { for: "pull_request_slot", detail }, pollMs: 60_000 });
    }
    await step.append({ type: "began", activity: "implement" });
  });
}

/** Runs the implementer until it has an answer other than a question. Its edits become the draft. */
async function writeCode(step: Step): Promise<Answer<"implement">> {
  const { repository } = step.pipeline;
  const { failures, responses } = step.state.pass;
  const answered = Object.keys(responses).filter((request) => request.startsWith("implement-"));
  const key = `implement-${failures.length}-${answered.length}`;
  let start = "";
  const answer = await step.run({
    role: "implement",
    key,
    prepare: async () => {
      start = await startingPoint(step);
      // Where the change itself broke the set-up, the agent is the one to mend it.
      await setUp(step, start);
    },
    prompt: async (context) => {
      const { base } = await step.heads();
      const continuing = start !== base;
      return implementPrompt(context, {
        questions: questionsAsked(context.state),
        continuing,
        conflicts: continuing ? await repository.unresolved(base, start) : [],
      });
    },
    save: async (saved) => {
      const { base, branch } = await step.heads();
      const { title, message } = commitText(step.state, saved);
      // An unpushed draft is replaced rather than built upon, so failed attempts leave no trace in the history.
      const parents = [...(branch ? [branch] : []), await repository.mergeBase(start, base)];
      return step.workspace.commit(paragraphs(title, message), parents);
    },
  });
  if (answer.outcome !== "blocked") return answer;

  const hold = { cause: "answer", key, detail: `The implementer asks: ${oneLine(answer.summary)}` } as const;
  const message = paragraphs("**The implementer has a question.**", defuse(answer.summary));
  throw new Halt({ kind: "ask", hold, message });
}

function questionsAsked({ runs, pass }: IssueState): string[] {
  return runs.flatMap(({ pass: start, end }) => {
    if (start !== pass.start || end?.result.kind !== "answer") return [];
    const parsed = parseAnswer("implement", end.result.answer);
    return parsed.ok && parsed.answer.outcome === "blocked" ? [parsed.answer.summary] : [];
  });
}

async function startingPoint(step: Step): Promise<string> {
  const { repository } = step.pipeline;
  const { base, branch } = await step.heads();
  const { feedback } = step.state.work;
  const start = await withBranch(step, (await draftOf(repository, step.number, step.state)) ?? branch ?? base);
  // Once a branch is pushed, the base is brought into it only to settle a clash.
  const wantsBase = branch === undefined || feedback?.cycle === "conflict" || feedback?.cycle === "route_back";
  return wantsBase ? joined(step, start, base) : start;
}

/** The commit, with whatever people have pushed to the branch: their work is never overwritten. */
async function withBranch(step: Step, commit: string): Promise<string> {
  const { branch } = await step.heads();
  return branch === undefined ? commit : joined(step, commit, branch);
}

async function joined({ pipeline: { repository } }: Step, ours: string, theirs: string): Promise<string> {
  if (await repository.contains(ours, theirs)) return ours;
  if (await repository.contains(theirs, ours)) return theirs;
  return (await repository.merge(ours, theirs)).commit;
}

async function publish(step: Step, commit: string, { title, summary }: Answer<"implement">): Promise<Outcome> {
  const { branch } = await step.heads();
  await requireApprovalOfProtected(step, commit);
  await step.confirm();
  await step.record({ type: "pushing", commit, title, summary });
  // Refused means that somebody has pushed meanwhile. The step starts over, and takes their commits in.
  if (!(await step.pipeline.repository.push(step.number, commit, branch))) return { kind: "again" };
  await ensurePullRequest(step, commit);
  return { kind: "move", to: "review", reason: summary };
}
