import { standingComments } from "../../domain/journal/state.ts";
import { codeBlock, codeSpan, firstFew, paragraphs } from "../../domain/text/format.ts";
import { sanitize } from "../../domain/text/sanitize.ts";
import type { Step } from "../step/step.ts";

/** Text that an outsider has changed or added gets a read-only triage at most, until a trusted person has seen it. */
export async function requireVouching(step: Step): Promise<void> {
  const { unvouched, title, body, author } = step.state;
  if (unvouched === undefined) return;
  const detail = `${author} is not a trusted person, and has changed or added to this issue since it was labelled.`;
  const replies = standingComments(step.state)
    .filter((comment) => comment.outsider)
    .map((comment) => comment.body);
  const files = (await step.attachments()).map(({ name }) => codeSpan(name));
  // The text on the forge may have changed again since, so the request shows the copy that agents would get.
  const message = paragraphs(
    `**${detail}** Agents would work from this:`,
    sanitize(codeBlock(paragraphs(title, body, ...replies))),
    files.length > 0 && sanitize(`And from these files: ${firstFew(files, 20)}.`),
  );
  step.requireApproval({ cause: "text_approval", subject: [unvouched], detail }, message);
  await step.append({ type: "vouched", vouched: true });
}
