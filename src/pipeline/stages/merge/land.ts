import { pollDelay } from "../../../domain/rules/decide.ts";
import { askPerson, endOfPullRequest, type Outcome } from "../../../domain/rules/outcome.ts";
import { paragraphs, plural } from "../../../domain/text/format.ts";
import { withTrailers } from "../../../domain/text/trailers.ts";
import type { Step } from "../../step/step.ts";
import { landingText } from "../pull-request.ts";
import { awaitPeople } from "./approval.ts";
import { issueTrailers } from "./earlier-merge.ts";
import type { Candidate } from "./failed-checks.ts";
import { IN_QUEUE, refused, waitOnCi, waitOnForge } from "./waits.ts";

/** A rate limit can hold a request for an hour, in which a person may have said stop. */
const CONFIRMED_FOR_MS = 60_000;

/** Reads the forge once more, and asks it to merge. */
export async function land(step: Step, pull: Candidate): Promise<Outcome> {
  const { forge } = step;
  const { pullRequest, head, base } = pull;
  const deadline = step.now() + CONFIRMED_FOR_MS;
  const text = await landingCommit(step, pullRequest);
  await step.confirm();
  await step.assertNotPaused();
  await step.awaitBlockers();
  // Any of them may be an objection.
  if (step.state.change.remarks.length > 0) return { kind: "again" };
  const objection = await awaitPeople(step);
  if (objection) return objection;
  // A remote forge pins the head but not the base, which may have moved while the trial merge was checked.
  if (forge.server && (await step.fetchAgain()).base !== base) return { kind: "again" };

  const timesQueued = step.state.rounds.queued.filter((commit) => commit === head).length;
  if (timesQueued > step.settings.max_ci_reruns) {
    const detail = `The merge queue removed this pull request ${plural(timesQueued, "time")}.`;
    return askPerson({ cause: "failure", key: "queue", detail, afresh: true });
  }

  await step.record({ type: "merging", commit: head });
  const target = { base, baseBranch: step.branches.base, method: step.settings.merge_method };
  const result = await forge.merge({ pullRequest, head, ...target, ...text, deadline });
  switch (result.kind) {
    case "merged":
      return finish(step, pull);
    case "queued":
      await step.recordEffect({ type: "queued", commit: head });
      return waitOnCi(step, IN_QUEUE);
    case "moved": {
      const now = step.now();
      const until = now + pollDelay(now - (step.state.stay.wait?.since ?? now));
      return waitOnForge(step, "The branch or its base has just moved.", { for: "retry", until });
    }
    case "refused":
      return refused(result.reason);
  }
}

/** The words of the commit that lands, with its link to the issue and its trailers. */
export async function landingCommit(step: Step, pullRequest: number): Promise<{ title: string; message: string }> {
  const { title, message } = await landingText(step, pullRequest);
  const { adopted, change } = step.state;
  const link = !adopted && (step.forge.server && !change.revert ? `Closes #${step.number}` : `Issue: ${step.number}`);
  const trailers = [...(await issueTrailers(step)), ...(await step.repository.signOff())];
  return { title, message: withTrailers(paragraphs(message, link), trailers) };
}

export async function finish(step: Step, { pullRequest, head }: Candidate): Promise<Outcome> {
  const merged = { number: pullRequest, state: "merged", head } as const;
  await step.recordEffect((state) => endOfPullRequest(merged, state, step.settings, step.now()));
  return { kind: "again" };
}
