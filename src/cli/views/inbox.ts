import type { InboxItem } from "../../app/operations/inbox.ts";
import { usualRedo } from "../../domain/people/buttons.ts";
import { CAUSES, messageToShow } from "../../domain/people/holds.ts";
import { type ChangePreview, sizeText } from "../../domain/text/change-preview.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { quote } from "../../domain/text/shell.ts";
import { type Paint, painterFor, printable, printableLine, widthOf } from "../terminal.ts";
import { nameOf, titleOf } from "./issue-rows.ts";
import { hang } from "./layout.ts";

const LABEL_WIDTH = 7;

/** Each item with the commands that answer it. `program` is how the reader starts HydraFlow. */
export function inboxView(
  items: readonly InboxItem[],
  program: string,
  several: boolean,
  stream: NodeJS.WriteStream,
): string {
  if (items.length === 0) return "Nothing waits for you.";
  const paint = painterFor(stream);
  const blocks = items.flatMap((item) => {
    const heading = itemHeading(item, several, paint);
    if (item.answered) return `${heading}\n  Answered. \`hydraflow run\` has yet to act on it.`;
    const commands = answerCommands(item, several ? `${program} --repo ${item.repo}` : program).map(
      (line) => `  ${paint("cyan", `$ ${printable(line)}`)}`,
    );
    const request = hang("  ", itemRequest(item, paint, widthOf(stream) - 3), Number.POSITIVE_INFINITY);
    return [`${heading}\n${request}`, ...(commands.length > 0 ? [commands.join("\n")] : [])];
  });
  return blocks.join("\n\n").replace(/^ +$/gm, "");
}

export function itemHeading(item: InboxItem, several: boolean, paint: Paint): string {
  const { title, repo, number, holds_up: count = 1 } = item;
  if (number === 0) return paint("bold", printableLine(several ? `${repo}: ${title}` : title));
  const waits = `${count > 1 ? `with ${count - 1} more, ` : ""}waits for ${CAUSES[item.for].waitsFor}`;
  return `${paint("bold", `${nameOf(item, several)} ${titleOf(item)}`)} · ${paint("yellow", waits)}`;
}

/** What the person is asked, wrapped to `width`. */
export function itemRequest(item: InboxItem, paint: Paint, width: number): string {
  const { question, detail, change } = item;
  if (!question) {
    return paragraphs(
      hang("", printable(messageToShow(item) ?? detail).trim(), width),
      change !== null && changeView(change, paint, width),
    );
  }
  const options = question.options.map(({ letter, title, approach, tradeoffs, recommended }) => {
    const lines = [
      `${paint("bold", printableLine(title))}${recommended ? paint("green", " (recommended)") : ""}`,
      printableLine(approach),
      `${paint("dim", "Trade-offs:")} ${printableLine(tradeoffs)}`,
    ];
    return hang(`${paint("bold", `${letter}.`)} `, lines.join("\n"), width);
  });
  return [hang("", printableLine(question.text), width), ...options].join("\n\n");
}

function changeView({ summary, lines }: ChangePreview, paint: Paint, width: number): string {
  const rows = lines.map(({ label, text, tone, files = [] }) => {
    const head = tone === "warning" ? paint("yellow", printableLine(text)) : printableLine(text);
    const rest = files.map((file) => `${printableLine(file.path)} ${paint("dim", sizeText(file))}`);
    return hang(`${paint("dim", label.padEnd(LABEL_WIDTH))} `, [head, ...rest].join("\n"), width);
  });
  return paragraphs(hang("", printable(summary), width), rows.join("\n"));
}

/** The issues that a red base's item offers to revert. */
export function revertible({ suspects = [] }: InboxItem): NonNullable<InboxItem["suspects"]> {
  return suspects.filter(({ request_id }) => request_id !== null);
}

function answerCommands(item: InboxItem, program: string): string[] {
  const { number, actions, question, redoable } = item;
  const comment = (on: number, body: string): string => `${program} issue comment ${on} --body ${quote(body)}`;
  const bodies = {
    choose: `/choose ${question?.options.find((option) => option.recommended)?.letter ?? "A"}`,
    reply: "YOUR ANSWER",
    approve: "/approve",
    resume: "/resume",
    steer: "/steer YOUR GUIDANCE",
    redo: `/redo ${usualRedo(redoable)}`,
  };
  return [
    ...revertible(item).map((suspect) => comment(suspect.number, "/revert")),
    ...actions.map((action) => comment(number, bodies[action])),
  ];
}
