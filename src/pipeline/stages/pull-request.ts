import { isDeepStrictEqual } from "node:util";
import type { PullRequestText } from "../../domain/issue.ts";
import type { ShownText } from "../../domain/journal/pull-request-events.ts";
import type { Outcome } from "../../domain/rules/outcome.ts";
import { changeText, commitText } from "../../domain/text/change-text.ts";
import { withoutControls } from "../../domain/text/commit-message.ts";
import { accountOf, newDescription, withAccount, withProof } from "../../domain/text/description.ts";
import { oneLine } from "../../domain/text/format.ts";
import { proofMarkdown } from "../../domain/text/proof-text.ts";
import { digestOf } from "../digest.ts";
import type { Step } from "../step/step.ts";

/** GitHub's limit. */
const MAX_TITLE = 256;

/** The number of the one open pull request, which is opened if there is none. */
export async function ensurePullRequest(step: Step, head: string): Promise<number> {
  const { state } = step;
  const known = state.change.pullRequest;
  if (known && (known.state === "open" || state.adopted)) {
    if (known.head !== head)
      await step.recordEffect({ type: "pull_request", number: known.number, state: known.state, head });
    const { base } = step.branches;
    if (state.change.retargetedAt && !state.adopted && (await step.forge.readPullRequest(known.number)).base !== base)
      await step.forge.editPullRequest(known.number, { base });
    return known.number;
  }
  const shown = currentText(step);
  const body = withProof(newDescription(step.number, accountOf(state, step.settings), state.change.revert), state);
  const { number } = await step.forge.ensurePullRequest(step.branches, { title: shown.title, body });
  await step.recordEffect(() => [
    { type: "pull_request", number, state: "open", head },
    { type: "text_shown", shown },
  ]);
  return number;
}

function currentText({ state, settings }: Step): ShownText {
  const proof = digestOf(proofMarkdown(state.change));
  return { title: changeText(state).title, digest: digestOf([accountOf(state, settings)]), proof };
}

/** A journal of format 1 does not say what was written, but then neither title nor description had ever changed. */
export function lastShown(step: Step): ShownText {
  return step.state.change.shown ?? { ...currentText(step), proof: undefined };
}

function isOurTitle(step: Step, title: string): boolean {
  return [lastShown(step), currentText(step)].some((text) => text.title === title);
}

/** Brings the title and description up to date, but for what people have edited. It writes only if one has changed. */
export async function updateText(step: Step): Promise<void> {
  const { state, forge } = step;
  const { pullRequest } = state.change;
  if (state.adopted || pullRequest?.state !== "open") return;
  const [before, shown] = [lastShown(step), currentText(step)];
  // A read that lags behind our last edit must not lead to another.
  if (isDeepStrictEqual(before, shown)) return;
  const pull = await forge.readPullRequest(pullRequest.number);
  const isUnedited = (text: string): boolean => digestOf([text]) === before.digest;
  const described =
    shown.digest === before.digest ? pull.body : withAccount(pull.body, accountOf(state, step.settings), isUnedited);
  const body = withProof(described, state);
  const edit: Partial<PullRequestText> = {
    ...(pull.title !== shown.title && isOurTitle(step, pull.title) && { title: shown.title }),
    ...(body !== pull.body && { body }),
  };
  if (Object.keys(edit).length > 0) await forge.editPullRequest(pull.number, edit);
  await step.record({ type: "text_shown", shown });
}

/** The title and message that the change lands with. A title that a person gave it wins. */
export async function landingText(step: Step, pullRequest: number): Promise<{ title: string; message: string }> {
  const { state } = step;
  const ours = changeText(state);
  const { title } = await step.forge.readPullRequest(pullRequest);
  // Its author may be someone whose text is not trusted.
  if (state.adopted) return { ...ours, title: commitText(state, { title, summary: "" }).title };
  return isOurTitle(step, title) ? ours : { ...ours, title: oneLine(withoutControls(title), MAX_TITLE) };
}

/** Pushes `merged`, the clean merge of the base into the head, on which the checks then run again. */
export async function updateBranch(step: Step, head: string, merged: string, base: string): Promise<Outcome> {
  await step.push({ type: "updating", commit: merged, base }, head);
  return { kind: "again" };
}
