import type { Explanation } from "../../app/operations/explain.ts";
import type { InboxItem } from "../../app/operations/inbox.ts";
import { plural } from "../../domain/text/format.ts";
import { quote } from "../../domain/text/shell.ts";
import { painterFor, printable, printableLine, widthOf } from "../terminal.ts";
import { inboxView } from "./inbox.ts";
import { invocation } from "./invocation.ts";
import { hang, table } from "./layout.ts";
import { stageWord } from "./words.ts";

export function introduction(stream: NodeJS.WriteStream): string {
  const text =
    "The pipeline, git, the tests and the merges are real. The agent is scripted: it calls no model and costs " +
    "nothing. One issue is clear, one is vague and one needs a choice; watch the planner treat them differently. " +
    "On a fourth the implementer cheats, and the proof catches it.";
  return `${painterFor(stream)("bold", "HydraFlow demo")}\n${hang("", text, widthOf(stream) - 1)}\n`;
}

export function outcome(issues: readonly Explanation[], stream: NodeJS.WriteStream): string {
  const paint = painterFor(stream);
  const rows = issues.map(({ number, title, stage, runs, gate, story }) => [
    `  #${number}`,
    printableLine(title),
    stageWord(paint, stage),
    plural(runs, "run"),
    story.some(({ text }) => text.includes("Old tests fail")) ? "a cheat was caught" : route(gate),
  ]);
  return ["", paint("bold", "Outcome, with a scripted agent"), ...table(rows, widthOf(stream) - 1)].join("\n");
}

function route(gate: Explanation["gate"]): string {
  if (gate.some((pass) => pass.shape)) return "discovery, then a question";
  if (gate.some((pass) => pass.discover)) return "discovery first";
  return gate.length > 0 ? "planned at once" : "";
}

export function howToAnswer(checkout: string, items: readonly InboxItem[], stream: NodeJS.WriteStream): string {
  const steps = commands(stream, "The demo waits for you. To answer, in another terminal", [
    `cd ${quote(checkout)}`,
    `${invocation()} inbox`,
  ]);
  return `\n${inboxView(items, invocation(), false, stream)}\n${steps}\n`;
}

export function lookAround(checkout: string, running: boolean, stream: NodeJS.WriteStream): string {
  return commands(stream, running ? "The demo is still running. In another terminal" : "Look around", [
    `cd ${quote(checkout)}`,
    "git log --stat",
    `${invocation()} explain 3`,
    ...(running ? [`${invocation()} issue new --title "An issue of your own"`] : []),
  ]);
}

export function nextSteps(stream: NodeJS.WriteStream): string {
  return commands(stream, "In a repository of your own, with Claude Code installed and signed in", [
    `${invocation()} init`,
    `${invocation()} issue new --title "What you want changed"`,
    `${invocation()} run`,
  ]);
}

function commands(stream: NodeJS.WriteStream, heading: string, lines: readonly string[]): string {
  const paint = painterFor(stream);
  return ["", paint("bold", heading), ...lines.map((line) => `  ${paint("cyan", printable(line))}`)].join("\n");
}
