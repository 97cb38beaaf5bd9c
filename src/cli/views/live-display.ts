import { createLogUpdate } from "log-update";
import { dollars } from "../../domain/rules/spending.ts";
import { checkedSince, type TrainStatus, trainOf } from "../../domain/text/train-text.ts";
import { painterFor, printable, widthOf } from "../terminal.ts";
import type { Display, LogFactory } from "./display.ts";
import { type IssueRow, issueTable, isUnfinished } from "./issue-rows.ts";
import { clip, hang } from "./layout.ts";
import { trainLine } from "./trains.ts";
import { localTime } from "./words.ts";

const REDRAW_MS = 250;
const TRAINS_SHOWN = 2;

interface Trains {
  trains: readonly TrainStatus[];
  several: boolean;
}

/** A board of the unfinished issues at the foot of the window, with their story scrolling above it. */
export function liveDisplay(stream: NodeJS.WriteStream, createLog: LogFactory): Display {
  const paint = painterFor(stream);
  const board = createLogUpdate(stream);
  const issues = new Map<string, IssueRow>();
  let riding: Trains = { trains: [], several: false };
  let buffered: string[] | undefined;

  const draw = (): void => {
    if (!buffered) board(boardLines([...issues.values()], riding, stream).join("\n"));
  };
  const timer = setInterval(draw, REDRAW_MS).unref();
  const print = (text: string): void => {
    if (buffered) {
      buffered.push(text);
      return;
    }
    board.clear();
    stream.write(`${text}\n`);
    draw();
  };
  const stamped = (lead: string, text: string): string =>
    hang(`${paint("dim", localTime(new Date()))}  ${lead}`, text, widthOf(stream) - 1);

  return {
    log: createLog((text) => print(stamped("", text))),
    print,
    update(issue, story): void {
      issues.set(issue.name, issue);
      const lead = `${paint("bold", issue.name)}  `;
      if (story.length > 0) print(story.map((line) => stamped(lead, printable(line))).join("\n"));
    },
    showTrains(trains, several): void {
      riding = { trains, several };
    },
    async suspend<Result>(use: () => Promise<Result>): Promise<Result> {
      const texts: string[] = [];
      buffered = texts;
      board.clear();
      board.done();
      try {
        return await use();
      } finally {
        buffered = undefined;
        for (const text of texts) print(text);
      }
    },
    close(): void {
      clearInterval(timer);
      board.clear();
      board.done();
    },
  };
}

function boardLines(issues: readonly IssueRow[], { trains, several }: Trains, stream: NodeJS.WriteStream): string[] {
  const now = Date.now();
  const isChecked = (issue: IssueRow): boolean => checkedSince(trainOf(trains, issue), issue.number) !== undefined;
  const urgency = (issue: IssueRow): number => (issue.activity ? 0 : isChecked(issue) ? 1 : issue.waiting ? 2 : 3);
  const ofTrains = trains
    .slice(0, TRAINS_SHOWN)
    .map((train) => clip(trainLine(train, several, now), widthOf(stream) - 1));
  const unfinished = issues.filter(isUnfinished).sort((a, b) => urgency(a) - urgency(b) || a.number - b.number);
  // Half the window is left to the story.
  const room = Math.max(1, Math.floor((stream.rows || 24) / 2) - 4 - ofTrains.length);
  const shown = unfinished.slice(0, room).sort((a, b) => a.number - b.number);
  const footer = painterFor(stream)("dim", clip(totals(issues, unfinished.length - shown.length), widthOf(stream) - 1));
  return [...(shown.length === 0 ? [] : ["", ...issueTable(shown, trains, stream, now)]), "", ...ofTrains, footer];
}

function totals(issues: readonly IssueRow[], hidden: number): string {
  const unfinished = issues.filter(isUnfinished).length;
  const merged = issues.filter((issue) => issue.stage === "merged").length;
  const costs = issues.flatMap((issue) => issue.cost_usd ?? []);
  const parts = [
    unfinished === 0 ? "Watching for issues" : `${unfinished} unfinished`,
    hidden > 0 && `${hidden} not shown`,
    merged > 0 && `${merged} merged`,
    costs.length > 0 && `${dollars(costs.reduce((sum, cost) => sum + cost))} reported`,
    "Ctrl-C stops",
  ];
  return parts.filter(Boolean).join(" · ");
}
