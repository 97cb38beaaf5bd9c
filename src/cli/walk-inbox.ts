import { isDeepStrictEqual } from "node:util";
import { cancel, confirm, intro, log, outro, select, text } from "@clack/prompts";
import { type InboxItem, inbox } from "../app/operations/inbox.ts";
import { commentOn } from "../app/operations/issues.ts";
import { type Installation, projectNamed } from "../app/wiring/installation.ts";
import type { Suspect } from "../domain/journal/values.ts";
import { type Button, usualRedo } from "../domain/people/buttons.ts";
import type { WorkStage } from "../domain/rules/stages.ts";
import { plural } from "../domain/text/format.ts";
import { painterFor, printableLine, widthOf } from "./terminal.ts";
import { itemHeading, itemRequest, revertible } from "./views/inbox.ts";
import { clip, hang } from "./views/layout.ts";

/** `on` is the issue to comment on, where that is not the item's own. */
type Answer = { comment: string; on?: number };
type Reaction = Answer | "skip" | "cancel";

/** A line of the menu. */
interface Choice {
  label: string;
  preferred?: boolean;
  react(signal: AbortSignal | undefined): Reaction | Promise<Reaction>;
}

/** The prompts' own bar and indent, and a spare column. */
const MARGIN = 4;
const SKIP: Choice = { label: "Skip", react: () => "skip" };

/** Asks about each unanswered item in turn, and posts each answer as it is given. */
export async function walkInbox(
  installation: Installation,
  items: readonly InboxItem[],
  signal?: AbortSignal,
): Promise<{ posted: number; cancelled: boolean }> {
  const open = items.filter((item) => !item.answered);
  let posted = 0;
  intro(`${plural(open.length, "item")} ${open.length === 1 ? "waits" : "wait"} for you`);
  for (const item of open) {
    const reaction = await askAbout(item, installation.projects.length > 1, signal);
    if (reaction === "cancel") {
      cancel(item.number === 0 ? "Nothing was posted." : `Nothing was posted on #${item.number}.`);
      return { posted, cancelled: true };
    }
    if (reaction !== "skip" && (await post(installation, item, reaction))) posted++;
  }
  outro(posted === 0 ? "Nothing was posted." : `${plural(posted, "answer")} posted.`);
  return { posted, cancelled: false };
}

/** A prompt can stay open for hours, and a late "B" or approval must not land on another question or plan. */
async function post(
  installation: Installation,
  item: InboxItem,
  { comment, on = item.number }: Answer,
): Promise<boolean> {
  const project = projectNamed(installation, item.repo);
  const current = (await inbox({ ...installation, projects: [project] })).items.some((other) =>
    isDeepStrictEqual(other, item),
  );
  if (!current) {
    log.warn(
      `${item.scope === undefined ? `#${item.number}` : "The problem"} changed while you were reading, so nothing was posted.`,
    );
    return false;
  }
  await commentOn(project, on, comment);
  log.success(`Posted on #${on}: ${printableLine(comment)}`);
  return true;
}

async function askAbout(item: InboxItem, several: boolean, signal: AbortSignal | undefined): Promise<Reaction> {
  const paint = painterFor(process.stdout);
  const width = widthOf(process.stdout) - MARGIN;
  log.step(`${hang("", itemHeading(item, several, paint), width)}\n\n${itemRequest(item, paint, width)}`);
  const offered = [
    ...revertible(item).map(revertChoice),
    ...item.buttons.flatMap((button) => choicesFor(button, item)),
  ];
  if (offered.length === 0) return "skip";

  const choices = [...offered, SKIP];
  const picked = await select({
    message: "What would you like to do?",
    options: choices.map((choice) => ({ value: choice, label: choice.label })),
    // A stray Enter must not approve a merge.
    initialValue: choices.find((choice) => choice.preferred) ?? SKIP,
    signal,
  });
  return typeof picked === "symbol" ? "cancel" : picked.react(signal);
}

function choicesFor({ action, label }: Button, { question, redoable }: InboxItem): Choice[] {
  switch (action) {
    case "choose":
      return (question?.options ?? []).map(({ letter, title, recommended }) => ({
        label: `${letter}. ${clip(printableLine(title), 120)}${recommended ? " (recommended)" : ""}`,
        preferred: recommended,
        react: () => ({ comment: `/choose ${letter}` }),
      }));
    case "reply":
      return [{ label: "Answer in your own words", react: (signal) => typed("Your answer", "", signal) }];
    case "steer":
      return [
        { label: "Steer: give guidance and go on", react: (signal) => typed("Your guidance", "/steer ", signal) },
      ];
    case "redo":
      return [{ label: "Redo from a stage", react: (signal) => pickStage(redoable, signal) }];
    default:
      return [{ label, react: () => ({ comment: `/${action}` }) }];
  }
}

function revertChoice({ number, title }: Suspect): Choice {
  return {
    label: `Revert #${number} ${clip(printableLine(title), 120)}`,
    async react(signal): Promise<Reaction> {
      const why = await text({ message: "Why? (optional)", signal });
      if (typeof why === "symbol") return "cancel";
      const sure = await confirm({ message: `Take #${number} out of the base?`, initialValue: false, signal });
      if (typeof sure === "symbol") return "cancel";
      return sure ? { comment: `/revert ${why.trim()}`.trim(), on: number } : "skip";
    },
  };
}

async function typed(message: string, prefix: string, signal: AbortSignal | undefined): Promise<Reaction> {
  const words = await text({ message: `${message} (empty to skip)`, signal });
  if (typeof words === "symbol") return "cancel";
  return words.trim() === "" ? "skip" : { comment: prefix + words.trim() };
}

async function pickStage(stages: readonly WorkStage[], signal: AbortSignal | undefined): Promise<Reaction> {
  const options = stages.map((value) => ({ value }));
  const stage = await select<string>({
    message: "Go back to which stage?",
    options,
    initialValue: usualRedo(stages),
    signal,
  });
  return typeof stage === "symbol" ? "cancel" : { comment: `/redo ${stage}` };
}
