import { createLogUpdate } from "log-update";
import type { Progress } from "../../app/operations/preview.ts";
import type { Tried } from "../../domain/report/preview.ts";
import { spendingOf } from "../../domain/report/report.ts";
import { spendingText } from "../../domain/report/wording.ts";
import { dollars } from "../../domain/rules/spending.ts";
import { firstFew, plural } from "../../domain/text/format.ts";
import type { Log } from "../../ports/log.ts";
import { plainLine } from "../log.ts";
import { isTerminal, painterFor, widthOf } from "../terminal.ts";
import { clip } from "./layout.ts";

/** A line for each issue as it ends. In a terminal, a line below those also shows what is under way. */
export function showProgress(stream: NodeJS.WriteStream): Progress & { log: Log; close(): void } {
  const footer = isTerminal(stream) ? createLogUpdate(stream) : undefined;
  const running = new Set<number>();
  const runs: Tried["runs"][number][] = [];
  let [ended, total] = [0, 0];

  const draw = (): void => {
    if (!footer || total === 0) return;
    const parts = [
      `${ended} of ${total}`,
      `${spendingText(spendingOf(runs))} so far`,
      running.size > 0 &&
        `triaging ${firstFew(
          [...running].map((number) => `#${number}`),
          4,
        )}`,
      "Ctrl-C stops",
    ];
    footer(painterFor(stream)("dim", clip(parts.filter(Boolean).join(" · "), widthOf(stream) - 1)));
  };
  const say = (level: "info" | "warn" | "error") => (message: string) => {
    footer?.clear();
    stream.write(`${plainLine(level, message)}\n`);
    draw();
  };
  const log = { info: say("info"), warn: say("warn"), error: say("error") };

  return {
    log,
    onChosen({ repo, issues, atOnce, leftTodayUsd }): void {
      total = issues;
      log.info(
        `Previewing ${plural(issues, "issue")} of ${repo}: one paid agent run each, up to ${atOnce} at a time. ` +
          `Today's budget has ${dollars(leftTodayUsd)} left. Ctrl-C stops, and shows what is done.`,
      );
    },
    onStart(number): void {
      running.add(number);
      draw();
    },
    onEnd(tried): void {
      running.delete(tried.number);
      runs.push(...tried.runs);
      ended += 1;
      const result =
        "answer" in tried
          ? `${tried.answer.verdict}, clarity ${tried.answer.clarity_score}`
          : `not previewed: ${tried.reason}`;
      const cost = tried.runs.length > 0 ? ` (cost: ${spendingText(spendingOf(tried.runs))})` : "";
      log.info(`[${ended}/${total}] #${tried.number} ${result}${cost}`);
    },
    close(): void {
      footer?.clear();
      footer?.done();
    },
  };
}
