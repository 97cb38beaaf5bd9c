import type { Revert } from "../journal/merge-events.ts";
import type { IssueState } from "../journal/state.ts";
import type { Settings } from "../settings.ts";
import { revertWords } from "./change-text.ts";
import { rewordCommands, withoutControls } from "./commit-message.ts";
import { codeBlock, paragraphs } from "./format.ts";
import { fitToForge } from "./posting.ts";
import { proofMarkdown } from "./proof-text.ts";
import { sanitize } from "./sanitize.ts";
import { folded, section } from "./status-comment.ts";

// A pull request's description. The pipeline's two parts of it stand between hidden markers, and the rest is people's.
// A forge may make it a commit message, so it has to be safe both as that and as Markdown.

/** Leaves room for the proof, for people's notes, and for a second account beside one that was edited. */
const ROOM_TO_SPARE = 36_000;
const CHANGED_SINCE = "The change has moved on since this was edited. As it stands now:";

/** What the change is and how it was checked. */
export function accountOf(state: IssueState, settings: Settings): string {
  const { plan, concerns = [], described } = state.planning.plan ?? {};
  const { direction } = state.understanding;
  const details = paragraphs(
    direction && `**Direction**\n${direction.text}`,
    section("Acceptance criteria", plan?.acceptance_criteria ?? []),
    section("Assumptions", plan?.assumptions ?? []),
    section("Concerns that plan review left open", concerns),
  );
  const { revert } = state.change;
  const parts = [
    revert && revertWords(revert).summary,
    described?.description ?? described?.summary,
    described?.rework && `**Latest rework:** ${described.rework}`,
    details,
    settings.check_command && described && checkedWith(settings.check_command),
  ].map((part) => sanitize(withoutControls(part ?? "").trim()));
  return fitToForge(rewordCommands(paragraphs(...parts)), ROOM_TO_SPARE);
}

export function newDescription(issue: number, account: string, revert?: Revert): string {
  return paragraphs(
    revert ? `Reverts #${revert.pullRequest}, the change for #${issue}` : `Closes #${issue}`,
    block("description", account),
  );
}

/** The description with this account in place of the last. If a person has edited that, theirs stays and this is added. */
export function withAccount(description: string, account: string, isUnedited: (shown: string) => boolean): string {
  const blocks = blocksIn(description, "description");
  if (blocks.some(({ text }) => text === account)) return description;
  const ours = blocks.findLast(({ text }) => isUnedited(text));
  const next = block("description", account);
  if (ours) return description.replace(ours.whole, () => next);
  return append(description, folded(CHANGED_SINCE, next));
}

export function withProof(description: string, { change }: IssueState): string {
  const lines = section("Proof", proofMarkdown(change));
  if (lines === undefined) return description;
  const proof = rewordCommands(sanitize(lines));
  const [shown] = blocksIn(description, "proof");
  if (!shown) return append(description, block("proof", proof));
  return shown.text === proof ? description : description.replace(shown.whole, () => block("proof", proof));
}

/** People's text is never cut to make room. */
function append(description: string, more: string): string {
  const whole = paragraphs(description, more);
  return fitToForge(whole) === whole ? whole : description;
}

function block(name: string, text: string): string {
  return `<!-- hydraflow-${name} -->\n${text}\n<!-- hydraflow-${name}-end -->`;
}

/** A forge's editor saves line ends as CRLF, which is no edit. */
function blocksIn(description: string, name: string): { whole: string; text: string }[] {
  const start = `<!-- hydraflow-${name} -->`;
  const pattern = new RegExp(`${start}((?:(?!${start})[\\s\\S])*?)<!-- hydraflow-${name}-end -->`, "g");
  return [...description.matchAll(pattern)].map(([whole, text = ""]) => ({
    whole,
    text: text.replaceAll("\r", "").replace(/^\n|\n$/g, ""),
  }));
}

function checkedWith(command: string): string {
  return /[`\n]/.test(command)
    ? `Checked with this before it was pushed:\n\n${codeBlock(command)}`
    : `Checked with \`${command}\` before it was pushed.`;
}
