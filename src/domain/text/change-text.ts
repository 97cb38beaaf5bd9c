import type { IssueState } from "../journal/state.ts";
import type { Settings } from "../settings.ts";
import { quoteMentions, rewordCommands, withoutControls } from "./commit-message.ts";
import { codeBlock, cut, oneLine, paragraphs } from "./format.ts";
import { fitToForge } from "./posting.ts";
import { proofMarkdown } from "./proof-text.ts";
import { sanitize } from "./sanitize.ts";
import { section } from "./status-comment.ts";

const MAX_TITLE = 120;
const PATCH_SHOWN = 20_000;
const PROOF_BLOCK = /<!-- hydraflow-proof -->(?:(?!<!-- hydraflow-proof -->)[\s\S])*?<!-- hydraflow-proof-end -->/;

interface Words {
  title: string;
  summary: string;
}

/** One commit's words: the implementer's, or the issue's title where it gave none. */
export function commitText(state: IssueState, words: Words | undefined): { title: string; message: string } {
  const title = titleOf(words?.title ?? "") || titleOf(state.title);
  const summary = withoutControls(words?.summary ?? "Unfinished work, kept for the next attempt.").trim();
  // Together, since a keyword that ends the title would act on a number that starts the summary.
  const [subject = "", ...body] = rewordCommands(`${title}\n${summary}`).split("\n");
  return { title: quoteMentions(subject), message: quoteMentions(body.join("\n")) };
}

function titleOf(text: string): string {
  return oneLine(withoutControls(text), MAX_TITLE);
}

/** The words for the change as a whole. */
export function changeText(state: IssueState): { title: string; message: string } {
  return commitText(state, state.planning.plan?.described ?? { title: "", summary: "" });
}

/** A forge may make the description a commit message, so it has to be safe both as that and as Markdown. */
export function pullRequestText(issue: number, state: IssueState, settings: Settings): { title: string; body: string } {
  const { plan, concerns = [], described } = state.planning.plan ?? {};
  const { direction } = state.understanding;
  const details = paragraphs(
    direction && `**Direction**\n${direction.text}`,
    section("Acceptance criteria", plan?.acceptance_criteria ?? []),
    section("Assumptions", plan?.assumptions ?? []),
    section("Concerns that plan review left open", concerns),
  );
  const checked = settings.check_command && state.change.pushed ? checkedWith(settings.check_command) : "";
  const parts = [described?.summary ?? "", details, checked].map((part) => sanitize(withoutControls(part).trim()));
  const body = paragraphs(`Closes #${issue}`, rewordCommands(paragraphs(...parts)));
  return { title: changeText(state).title, body: withProof(fitToForge(body), state) };
}

/** The description with the latest proof in it. All else in it stays, as people may have edited that. */
export function withProof(description: string, { change }: IssueState): string {
  const lines = section("Proof", proofMarkdown(change));
  if (lines === undefined) return description;
  const block = `<!-- hydraflow-proof -->\n${rewordCommands(sanitize(lines))}\n<!-- hydraflow-proof-end -->`;
  const shown = PROOF_BLOCK.exec(description)?.[0];
  if (shown === undefined) return paragraphs(fitToForge(description, block.length + 2), block);
  // A forge's editor saves line ends as CRLF.
  return shown.replaceAll("\r", "") === block ? description : description.replace(shown, () => block);
}

/** A patch for a person to approve. It says so if that is cut, or `isPartial` already. */
export function patchExcerpt(patch: string, isPartial = false): string {
  const more = isPartial || patch.length > PATCH_SHOWN;
  return paragraphs(
    codeBlock(cut(patch, PATCH_SHOWN)),
    more && "That is only the start. `hydraflow diff` shows it all.",
  );
}

function checkedWith(command: string): string {
  return /[`\n]/.test(command)
    ? `Checked with this before it was pushed:\n\n${codeBlock(command)}`
    : `Checked with \`${command}\` before it was pushed.`;
}
